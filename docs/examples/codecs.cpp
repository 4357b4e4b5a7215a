// Has 24 classes that only an unused function instantiates.
#include <cstdio>
#include <string>
#include <utility>

struct Codec {
  virtual ~Codec() = default;
  virtual std::string encode(std::string text) const = 0;
};

template <int Shift> struct Rotate : Codec {
  std::string encode(std::string text) const override {
    for (char &letter : text) {
      letter = static_cast<char>(letter + Shift);
    }
    return text + std::to_string(Shift);
  }
};

template <int... Shifts> Codec *choose(int shift, std::integer_sequence<int, Shifts...>) {
  Codec *codec = nullptr;
  ((codec = shift == Shifts ? new Rotate<Shifts> : codec), ...);
  return codec;
}

Codec *legacy_codec(int shift) { return choose(shift, std::make_integer_sequence<int, 24>()); }

int main(int, char **argv) { std::puts(Rotate<100>().encode(argv[0]).c_str()); }
