# A whole firmware built with Make, for a Cortex-M7 on the MPS2 AN500 board.
BUILD ?= ../build-firmware/cortex-m7
CC = arm-none-eabi-gcc
AR = arm-none-eabi-ar
CFLAGS = -mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard -mthumb -O2 -ffp-contract=off -Wall -Wextra
LDFLAGS = --specs=nano.specs -nostartfiles -T board/mps2.ld -Wl,--gc-sections

FUSECAST_BUILD = $(BUILD)/fusecast
FUSECAST_FORMULAS = ON
include fusecast.mk

all: $(BUILD)/checks.elf $(BUILD)/camera.elf $(BUILD)/formulas.elf

$(BUILD)/checks.elf: $(wildcard checks/*.c)
$(BUILD)/camera.elf: camera.c
$(BUILD)/formulas.elf: formulas.c
$(BUILD)/%.elf: board/mps2.c board/mps2.ld $(FUSECAST_LIBRARY)
	$(CC) $(CFLAGS) $(FUSECAST_CPPFLAGS) -I. $(LDFLAGS) $(filter %.c,$^) $(FUSECAST_LIBRARY) -lm -o $@
