#include <cstdio>

struct Shape {
  Shape() = default;
  Shape(const Shape &) = delete;
  virtual ~Shape();
  virtual int draw() const = 0;
};
Shape::~Shape() { std::puts("gone"); }

struct Box : Shape {
  explicit Box(int length) : side(length) {}
  int draw() const override;
  int side;
};
int Box::draw() const { return std::printf("box %d\n", side); }

int draw_twice(const Shape &shape) {
  const Box frame(1);
  return shape.draw() + shape.draw() + frame.draw();
}

int draw_shapes(int count) {
  const Box box(count);
  return draw_twice(box) == 0 ? 1 : 0;
}
