// A Power Glove adapter for 5 V Arduinos. It puts the glove in hi-res mode and speaks Menelli's protocol at
// 9600 baud. On an ATmega32u4 it also sends each whole packet as a HID report. docs/adapter.md has the wiring.

#ifdef USBCON
#include <HID.h>
#endif

const uint8_t CLOCK_PIN = 2, LATCH_PIN = 3, DATA_PIN = 4;

// Six bytes follow: data mode with a beep, a dummy gesture, and a two-byte mask that asks for all nine fields.
const uint8_t HI_RES_PROGRAM[] = {0x06, 0xC1, 0x08, 0x00, 0x02, 0xFF, 0x01};
const uint8_t READY = 0xA0, CENTER_KEY = 0x00;
enum Field { HEADER, X, Y, Z, ROT, FINGERS, KEY, GSTAT1, GSTAT2, RX, PACKET_BYTES };

const unsigned RESET_WAIT_US = 7200, DOWNLOAD_LATCH_US = 2050, PROGRAM_END_US = 700;
const unsigned BYTE_GAP_US = 104;  // with less, the glove answers FF
const unsigned LATCH_PULSE_US = 3, HALF_BIT_US = 4, POLL_GAP_US = 3000;
const unsigned REST_MS = 60, POLLS_BEFORE_INIT = 230;
const int8_t HYSTERESIS_COUNTS = 2;

bool streaming = true, hysteresis = true;
int8_t held[2];

// digitalWrite takes several microseconds, and a latch pulse that is too long starts a download.
class Line {
 public:
  explicit Line(uint8_t pin) : port(portOutputRegister(digitalPinToPort(pin))), mask(digitalPinToBitMask(pin)) {}
  void set(bool high) { *port = high ? *port | mask : *port & ~mask; }

 private:
  volatile uint8_t *port;
  uint8_t mask;
};

Line clockLine(CLOCK_PIN), latchLine(LATCH_PIN);

void pulseLatch() {
  noInterrupts();
  latchLine.set(HIGH);
  delayMicroseconds(LATCH_PULSE_US);
  latchLine.set(LOW);
  interrupts();
}

void pulseClock() {
  clockLine.set(LOW);
  clockLine.set(HIGH);
  delayMicroseconds(HALF_BIT_US);
}

uint8_t readByte() {
  uint8_t value = 0;
  pulseLatch();
  for (uint8_t bit = 0; bit < 8; bit++) {
    delayMicroseconds(HALF_BIT_US);
    value = value << 1 | digitalRead(DATA_PIN);
    pulseClock();
  }
  return value;
}

// While the glove takes a program, the latch line carries the data.
void startHiRes() {
  pulseLatch();
  for (uint8_t pulse = 0; pulse < 4; pulse++) pulseClock();
  delayMicroseconds(RESET_WAIT_US);
  latchLine.set(HIGH);
  delayMicroseconds(DOWNLOAD_LATCH_US);
  for (uint8_t value : HI_RES_PROGRAM) {
    for (uint8_t bit = 0x80; bit; bit >>= 1) {
      latchLine.set(value & bit);
      delayMicroseconds(HALF_BIT_US);
      pulseClock();
    }
    delayMicroseconds(BYTE_GAP_US);
  }
  delayMicroseconds(PROGRAM_END_US);
  latchLine.set(LOW);
  delay(REST_MS);
}

bool readPacket(uint8_t *packet) {
  for (unsigned poll = 0; (packet[HEADER] = readByte()) != READY; poll++) {
    if (poll == POLLS_BEFORE_INIT) return false;
    delayMicroseconds(POLL_GAP_US);
  }
  for (uint8_t field = X; field < PACKET_BYTES; field++) {
    delayMicroseconds(BYTE_GAP_US);
    packet[field] = readByte();
  }
  return true;
}

#ifdef USBCON
const uint8_t REPORT_ID = 1, HID_ENDPOINT = CDC_FIRST_ENDPOINT + CDC_ENPOINT_COUNT;
const uint8_t REPORT_DESCRIPTOR[] PROGMEM = {
    0x06, 0x47, 0xFF,    // usage page FF47, by which the driver finds us
    0x09, 0x01,          // usage 1
    0xA1, 0x01,          // an application collection
    0x85, REPORT_ID,     //
    0x15, 0x00,          // values from 0
    0x26, 0xFF, 0x00,    // to 255
    0x75, 0x08,          // of 8 bits
    0x95, PACKET_BYTES,  //
    0x09, 0x01,          // usage 1
    0x81, 0x02,          // as input
    0xC0,
};

// The descriptor must be there before the host first asks, which can be before setup() runs.
struct Registration {
  HIDSubDescriptor node;
  Registration() : node(REPORT_DESCRIPTOR, sizeof REPORT_DESCRIPTOR) { HID().AppendDescriptor(&node); }
} registration;

void sendReport(const uint8_t *packet) {
  // While no program reads the reports, each send would block for a quarter of a second.
  if (USB_SendSpace(HID_ENDPOINT) > PACKET_BYTES) HID().SendReport(REPORT_ID, packet, PACKET_BYTES);
}
#else
void sendReport(const uint8_t *) {}
#endif

void steady(uint8_t *packet) {
  for (uint8_t axis = 0; axis < 2; axis++) {
    int value = (int8_t)packet[X + axis];
    bool follows = !hysteresis || packet[KEY] == CENTER_KEY;
    held[axis] = follows ? value : constrain(held[axis], value - HYSTERESIS_COUNTS, value + HYSTERESIS_COUNTS);
    packet[X + axis] = held[axis];
  }
}

void sendMenelli(uint8_t *packet) {
  bool asked = false;
  while (Serial.available()) {
    char command = Serial.read();
    if (command == 'C' || command == 'R') streaming = command == 'C';
    if (command == '+' || command == '-') hysteresis = command == '+';
    if (command == '?') asked = true;
  }
  steady(packet);
  if (Serial.availableForWrite() <= KEY) return;
  if (streaming) {
    Serial.write(packet, KEY + 1);
  } else if (asked) {
    Serial.write(packet + X, KEY);
  }
}

void setup() {
  clockLine.set(HIGH);
  pinMode(CLOCK_PIN, OUTPUT);
  pinMode(LATCH_PIN, OUTPUT);
  pinMode(DATA_PIN, INPUT_PULLUP);  // so that no glove reads as FF
  Serial.begin(9600);
  startHiRes();
}

void loop() {
  uint8_t packet[PACKET_BYTES];
  if (!readPacket(packet)) return startHiRes();
  sendReport(packet);
  sendMenelli(packet);
  delayMicroseconds(POLL_GAP_US);
}
