# One native module: make ARCH=x64|armv7emsp|armv7emdp [SMALL=1]
ARCH ?= x64
SMALL ?= 0
BUILD ?= ../../build-micropython/$(ARCH)$(if $(filter 1,$(SMALL)),-small)

# A module cannot call the host's libc, so it brings the few functions that it needs.
ifeq ($(ARCH),x64)
TOOLS = x86_64-linux-gnu-
PROCESSOR = -fPIE -fvisibility=hidden -fno-stack-protector -U_FORTIFY_SOURCE -fcf-protection=none -U__SSE2__
LIBC = -no-pie /usr/lib/x86_64-linux-musl/libc.a -lgcc
else
TOOLS = arm-none-eabi-
PROCESSOR = -mthumb -mfloat-abi=hard -mword-relocations \
	$(if $(filter armv7emsp,$(ARCH)),-mcpu=cortex-m4 -mfpu=fpv4-sp-d16,-mcpu=cortex-m7 -mfpu=fpv5-d16)
LIBC = -lm -lc_nano -lgcc
endif

CC = $(TOOLS)gcc
AR = $(TOOLS)gcc-ar
CFLAGS = $(PROCESSOR) -DFUSECAST_SMALL=$(SMALL) -DNDEBUG -flto -fno-asynchronous-unwind-tables -Wall -Wextra
FUSECAST_CONFIG = ../fusecast_config.h
FUSECAST_FORMULAS = $(if $(filter 1,$(SMALL)),OFF,ON)
FUSECAST_BUILD = $(BUILD)/library
include ../../firmware/fusecast.mk

vpath %.c ..
objects := $(patsubst %.c,$(BUILD)/%.o,$(notdir $(wildcard ../*.c)) runtime.c)

$(BUILD)/fusecast.mpy: $(objects) image.ld link.py $(FUSECAST_LIBRARY)
	$(CC) $(CFLAGS) $(fusecast_flags:-M%=) -r -nostdlib -flinker-output=nolto-rel -flto-partition=one \
		-Wl,-uimport_module,-ustate_size $(objects) $(FUSECAST_LIBRARY) -o $(BUILD)/module.o
	./link.py $(ARCH) $(TOOLS) $@ $(PROCESSOR) $(BUILD)/module.o $(LIBC)

$(objects): $(BUILD)/%.o: %.c $(wildcard ../*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FUSECAST_CPPFLAGS) $(fusecast_flags:-M%=) -I.. -c $< -o $@
