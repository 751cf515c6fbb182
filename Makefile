# Each target first installs whatever it lacks. The package itself goes into out/library.
LIBRARY := $(CURDIR)/out/library
BENCH_LIBRARY ?= $(HOME)/.cache/conjugate/bench-library
SOURCES := DESCRIPTION NAMESPACE src/Makevars $(wildcard R/*.R man/*.Rd src/*.cpp src/*.h src/core/*/*.cpp src/core/*/*.h src/core/*/*.inc)
CPP := $(filter-out src/RcppExports.cpp,$(filter %.cpp %.h %.inc,$(SOURCES)))
JOBS := $(shell getconf _NPROCESSORS_ONLN)
INSTALL := MAKEFLAGS=-j$(JOBS) R CMD INSTALL --preclean --clean

export R_MAKEVARS_USER := $(CURDIR)/tools/Makevars
export R_LIBS := $(LIBRARY)$(if $(R_LIBS),:$(R_LIBS))

.PHONY: demo test test-current lint document check sanitize fuzz bench format clean
.PHONY: setup-build setup-test setup-lint setup-sanitize

demo: $(LIBRARY)/conjugate/DESCRIPTION
	Rscript tools/demo.R

test: setup-test $(LIBRARY)/conjugate/DESCRIPTION
	Rscript tools/test.R $(FILTER)

# The tests again under a current R and Eigen, with Arrow, DuckDB and Spark. It needs micromamba.
test-current:
	JOBS=$(JOBS) tools/test-current.sh $(FILTER)

lint: setup-lint $(LIBRARY)/conjugate/DESCRIPTION
	Rscript tools/lint.R
	clang-format --dry-run --Werror $(CPP)
	tools/lint-cpp.sh $(JOBS) $(filter %.cpp,$(CPP))

document: setup-lint
	Rscript tools/document.R

format: setup-lint
	air format .
	clang-format -i $(CPP)

check: setup-test setup-lint
	MAKEFLAGS=-j$(JOBS) tools/check.sh

# The slow checks of the C++, on Linux. CHECKS picks some of them.
CHECKS ?= address thread torture emulated
sanitize: setup-test setup-sanitize $(LIBRARY)/conjugate/DESCRIPTION
	for check in $(CHECKS); do MAKEFLAGS=-j$(JOBS) tools/sanitize.sh $$check || exit 1; done

fuzz: setup-test $(LIBRARY)/conjugate/DESCRIPTION
	CONJUGATE_FUZZ=10000 Rscript tools/test.R fuzz

# The peers, and CRAN's current RcppEigen, are kept apart from the system's packages.
bench: setup-build
	tools/setup.sh bench $(BENCH_LIBRARY)
	R_LIBS=$(BENCH_LIBRARY) $(INSTALL) --library=$(BENCH_LIBRARY) .
	R_LIBS=$(BENCH_LIBRARY) $(if $(shell grep -sm1 avx512f /proc/cpuinfo),OPENBLAS_CORETYPE=SkylakeX) Rscript bench/run.R $(SUITES)

$(LIBRARY)/conjugate/DESCRIPTION: $(SOURCES) | setup-build
	$(INSTALL) --library=$(LIBRARY) .

setup-build setup-test setup-lint setup-sanitize: setup-%:
	@tools/setup.sh $* $(LIBRARY)

clean:
	rm -rf out
