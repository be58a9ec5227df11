# For a firmware that is built with Make. Set CC, AR and CFLAGS for the processor, include this
# file, add $(FUSECAST_CPPFLAGS) to your own compiles, and link $(FUSECAST_LIBRARY) and -lm.

FUSECAST_ROOT := $(patsubst %/firmware/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
FUSECAST_CONFIG ?= $(FUSECAST_ROOT)/firmware/fusecast_config.h
FUSECAST_FORMULAS ?= OFF
FUSECAST_BUILD ?= build/fusecast

FUSECAST_CPPFLAGS = -I$(FUSECAST_ROOT)/include
FUSECAST_LIBRARY = $(FUSECAST_BUILD)/libfusecast.a

fusecast_folders := core expr kernels kernels/isa plan exec broadcast routines styles platform/bare \
	$(if $(filter ON,$(FUSECAST_FORMULAS)),formula)
fusecast_objects := $(patsubst $(FUSECAST_ROOT)/src/%.c,$(FUSECAST_BUILD)/%.o, \
	$(wildcard $(fusecast_folders:%=$(FUSECAST_ROOT)/src/%/*.c)))
fusecast_flags := -std=gnu11 -Os -ffp-contract=off -fno-math-errno -ffunction-sections \
	-fdata-sections -I$(FUSECAST_ROOT)/src -include $(FUSECAST_CONFIG) -MMD -MP
fusecast_goal := $(.DEFAULT_GOAL)

$(FUSECAST_LIBRARY): $(fusecast_objects)
	rm -f $@
	$(AR) qcs $@ $^

$(FUSECAST_BUILD)/kernels/isa/%.o: fusecast_flags += -DFC_ISA=baseline -fno-trapping-math
$(FUSECAST_BUILD)/%.o: $(FUSECAST_ROOT)/src/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FUSECAST_CPPFLAGS) $(fusecast_flags) -c $< -o $@

-include $(fusecast_objects:.o=.d)
.DEFAULT_GOAL := $(fusecast_goal)
