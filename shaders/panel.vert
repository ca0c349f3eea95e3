// The operator's panel, in the window's own units with y down.
uniform vec2 window_size;
in vec2 in_position;
in vec2 in_uv;
in vec4 in_color;
out vec2 uv;
out vec4 tint;

void main() {
    uv = in_uv;
    tint = in_color;
    gl_Position = vec4((in_position / window_size - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}
