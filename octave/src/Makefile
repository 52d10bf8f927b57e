# Builds the package's one MEX file, from every C file of the glue and the core.
MKOCTFILE ?= mkoctfile
TARGET = ../inst/private/gkl_core.mex

setting = $(shell $(MKOCTFILE) -p $(1))
CC := $(call setting,CC)
CPPFLAGS := $(call setting,CPPFLAGS)
CFLAGS := $(call setting,CFLAGS)
HOST_FLAGS := $(call setting,INCFLAGS) $(call setting,CPICFLAG)
PROBED := $(shell CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' CFLAGS='$(CFLAGS)' sh core/probe.sh | tr '\n' '|')
ifeq ($(PROBED),)
$(error The core cannot be built here)
endif
probed = $(shell echo '$(PROBED)' | cut -d '|' -f $(1))
COMPILE := $(CC) -Icore $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) $(call probed,1)

SOURCES := $(wildcard *.c) $(sort $(shell find core/ -name '*.c'))
OBJECTS := $(SOURCES:%.c=objects/%.o)

$(TARGET): $(OBJECTS) objects/sources
	$(MKOCTFILE) --mex -o $@ $(OBJECTS) $(call setting,LAPACK_LIBS) $(call setting,BLAS_LIBS) \
	  $(call probed,2)

objects/%.o: %.c objects/command
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

# Each of these files changes only when what it records does.
record = @mkdir -p objects; echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
objects/command: always
	$(call record,$(COMPILE))
objects/sources: always
	$(call record,$(SOURCES))

clean:
	rm -rf objects $(TARGET)

.PHONY: always clean
-include $(OBJECTS:.o=.d)
