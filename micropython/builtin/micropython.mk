# For a MicroPython firmware that is built with Make: USER_C_MODULES=path/to/fusecast/micropython

FUSECAST_SMALL ?= 0
FUSECAST_CONFIG := $(abspath $(USERMOD_DIR)/../fusecast_config.h)
FUSECAST_FORMULAS := $(if $(filter 1,$(FUSECAST_SMALL)),OFF,ON)
FUSECAST_BUILD := $(BUILD)/fusecast
include $(USERMOD_DIR)/../../firmware/fusecast.mk
# Each port has warnings of its own, which the library is not held to.
fusecast_flags += -w

SRC_USERMOD_C += $(USERMOD_DIR)/module.c
CFLAGS_USERMOD += $(FUSECAST_CPPFLAGS) -idirafter $(FUSECAST_ROOT)/src -DFUSECAST_SMALL=$(FUSECAST_SMALL)
LIBS_USERMOD += $(FUSECAST_LIBRARY) -lm
$(BUILD)/builtin/module.o: $(FUSECAST_LIBRARY)
