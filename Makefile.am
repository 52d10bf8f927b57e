ACLOCAL_AMFLAGS = -I build-aux/m4

# Defines CORE_FILES, R_FILES, OCTAVE_FILES, OTHER_FILES and check_PROGRAMS.
include build-aux/sources.am

# The script touches the list only when a file has come or gone.
$(srcdir)/build-aux/sources.am: always
	@cd $(srcdir) && $(SHELL) tools/list-sources.sh

EXTRA_DIST = $(R_FILES) $(OCTAVE_FILES) $(OTHER_FILES)
SYMLINKS = r-package/src/core r-package/vignettes octave/src/core octave/COPYING \
  octave/inst/examples/octave_tour.m

dist-hook:
	cd $(srcdir) && tar cf - $(SYMLINKS) | (cd $(abspath $(distdir)) && tar xf -)

# ---- The C library ----

AM_CPPFLAGS = -I$(srcdir)/core -DGKL_SHARED
AM_CFLAGS = $(GKL_CFLAGS)

# The tests link this one, to reach the functions that the installed library hides.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(CORE_FILES)
libcore_la_LIBADD = $(GKL_LIBS)

lib_LTLIBRARIES = libgausskl.la
libgausskl_la_SOURCES =
libgausskl_la_LIBADD = libcore.la
libgausskl_la_LDFLAGS = -version-info 0:0:0 -no-undefined $(GKL_CFLAGS)

include_HEADERS = core/gausskl.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = gausskl.pc

LDADD = libcore.la
TESTS = $(check_PROGRAMS)

# These programs see only what has been installed.
installcheck-local:
	for source in $(srcdir)/tests/installed/*.c; do \
	  $(CC) $$source -o installed-test \
	    $$(PKG_CONFIG_PATH=$(pkgconfigdir):$$PKG_CONFIG_PATH pkg-config --cflags --libs gausskl) && \
	  LD_LIBRARY_PATH=$(libdir):$$LD_LIBRARY_PATH ./installed-test || exit 1; \
	done
	rm installed-test

# ---- The hosts' packages, built from copies under hosts/ ----

R_TARBALL = gausskl_$(VERSION).tar.gz
OCTAVE_TARBALL = gausskl-octave-$(VERSION).tar.gz
COPY_PACKAGE = $(SHELL) $(srcdir)/tools/copy-package.sh
IN_HOSTS = R_LIBS=$(abs_builddir)/hosts/library:$$R_LIBS OCTAVE_PATH=$(abs_builddir)/hosts/octave/inst
SHARED_INPUTS = $(CORE_FILES) core/probe.sh tools/copy-package.sh Makefile
HOST_BUILDS =
HOST_CHECKS =

if HAVE_R
HOST_BUILDS += hosts/r.stamp
HOST_CHECKS += check-r
endif
if HAVE_OCTAVE
HOST_BUILDS += hosts/octave.stamp
HOST_CHECKS += check-octave
if HAVE_R
HOST_CHECKS += check-parity
endif
endif

all-local: $(HOST_BUILDS)
check-local: $(HOST_CHECKS)
r-dist: $(R_TARBALL)
octave-dist: $(OCTAVE_TARBALL)

hosts/r.stamp: $(R_FILES) $(SHARED_INPUTS)
	$(COPY_PACKAGE) r-package hosts/r-package
	$(MKDIR_P) hosts/library
	+$(FEATURES) R CMD INSTALL -l hosts/library hosts/r-package
	touch $@

hosts/octave.stamp: $(OCTAVE_FILES) $(SHARED_INPUTS)
	$(COPY_PACKAGE) octave hosts/octave
	$(FEATURES) $(MAKE) -C hosts/octave/src
	touch $@

check-r: hosts/r.stamp
	$(IN_HOSTS) Rscript $(srcdir)/tests/run.R hosts/r-package/tests/testthat

check-octave: hosts/octave.stamp
	$(IN_HOSTS) octave-cli -qH $(srcdir)/tests/octave/run_tests.m hosts/octave/inst/tests/*-tst

# testthat writes beside its tests, and the source tree may be read-only.
check-parity: hosts/r.stamp hosts/octave.stamp
	$(COPY_PACKAGE) tests/parity hosts/parity
	$(IN_HOSTS) Rscript $(srcdir)/tests/run.R hosts/parity

$(R_TARBALL): $(R_FILES) $(SHARED_INPUTS)
	$(COPY_PACKAGE) r-package hosts/r-dist/gausskl
	+R CMD build hosts/r-dist/gausskl

$(OCTAVE_TARBALL): $(OCTAVE_FILES) $(SHARED_INPUTS)
	$(COPY_PACKAGE) octave hosts/octave-dist/gausskl-$(VERSION)
	tar czf $@ -C hosts/octave-dist gausskl-$(VERSION)

clean-local:
	rm -rf hosts

.PHONY: always r-dist octave-dist check-r check-octave check-parity
