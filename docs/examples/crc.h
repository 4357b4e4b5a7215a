// Each source that indexes this gets a copy of its own.
const int table[64] = {0, 7, 14, 9, 28, 27, 18, 21};
