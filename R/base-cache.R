# A factorisation kept for the few fits used last. `key` is an empty environment that the fit owns:
# the value goes when the fit does, and is never saved with it.
cached <- function(key, value) {
  for (entry in the$cache) {
    if (identical(rlang::wref_key(entry), key)) {
      return(rlang::wref_value(entry)$value)
    }
  }
  # A weak reference keeps its value for as long as the key lives, so the value sits in a box that
  # can be emptied.
  entries <- c(
    list(rlang::new_weakref(key, list2env(list(value = value), parent = emptyenv()))),
    the$cache
  )
  if (length(entries) > 4) {
    box <- rlang::wref_value(entries[[5]])
    box$value <- NULL
  }
  the$cache <- entries[seq_len(min(length(entries), 4))]
  value
}

new_cache_key <- function() {
  new.env(hash = FALSE, parent = emptyenv())
}
