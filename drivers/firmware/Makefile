# Builds the adapter with Debian's gcc-avr and arduino-core-avr: `make BOARD=uno`, `leonardo` or `micro`.
# The Arduino IDE builds the sketch as it is, and needs none of this.

BOARD ?= uno
BUILD ?= build
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr

setting = $(shell sed -n 's/^$(BOARD)\.build\.$(1)=//p' $(ARDUINO)/boards.txt)
MCU := $(call setting,mcu)
$(if $(MCU),,$(error BOARD=$(BOARD) is unknown, or arduino-core-avr is missing. Use uno, leonardo or micro))

CORE := $(ARDUINO)/cores/arduino
HID := $(ARDUINO)/libraries/HID/src
FLAGS := -mmcu=$(MCU) -DF_CPU=$(call setting,f_cpu) -DARDUINO=10807 -Os -ffunction-sections -fdata-sections \
	-I$(CORE) -I$(HID) -I$(ARDUINO)/variants/$(call setting,variant)
PARTS := wiring.c wiring_digital.c hooks.c main.cpp abi.cpp Print.cpp
ifeq ($(MCU),atmega32u4)
FLAGS += -DUSB_VID=$(call setting,vid) -DUSB_PID=$(call setting,pid) \
	-DUSB_MANUFACTURER='"Manikin"' -DUSB_PRODUCT='"Power Glove adapter"'
PARTS += CDC.cpp USBCore.cpp PluggableUSB.cpp HID.cpp
else
PARTS += HardwareSerial.cpp HardwareSerial0.cpp
endif
CXX_FLAGS := $(FLAGS) -std=gnu++11 -fno-exceptions -fno-threadsafe-statics
OUT := $(BUILD)/$(BOARD)

vpath %.c $(CORE)
vpath %.cpp $(CORE) $(HID)

$(OUT)/adapter.hex: $(OUT)/adapter.elf
	avr-objcopy -O ihex -R .eeprom $< $@

$(OUT)/adapter.elf: $(OUT)/sketch.o $(PARTS:%=$(OUT)/%.o)
	avr-gcc -mmcu=$(MCU) -Wl,--gc-sections $^ -o $@

$(OUT)/sketch.o: powerglove_adapter/powerglove_adapter.ino | $(OUT)
	avr-g++ $(CXX_FLAGS) -Wall -Wextra -Werror -include Arduino.h -x c++ -c $< -o $@

$(OUT)/%.c.o: %.c | $(OUT)
	avr-gcc $(FLAGS) -c $< -o $@

$(OUT)/%.cpp.o: %.cpp | $(OUT)
	avr-g++ $(CXX_FLAGS) -c $< -o $@

$(OUT):
	mkdir -p $@
