in vec3 in_position;
out vec2 screen;

void main() {
    screen = in_position.xy + 0.5;
    gl_Position = vec4(in_position.xy * 2.0, 0.0, 1.0);
}
