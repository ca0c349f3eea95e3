// Lays the eyes out for a stereo mode, and encodes linear light as sRGB. Nothing else encodes.

uniform sampler2D eyes;
uniform int mode;
uniform int left_eye_row;
uniform vec4 crop;  // the corner and size of the part that fills the screen
uniform bool as_srgb;  // false for a swapchain that takes linear light

in vec2 screen;
out vec4 color;

// In the order of StereoMode.
const int MONO = 0, SIDE_BY_SIDE = 1, TOP_BOTTOM = 2, RED_CYAN = 3, INTERLACED = 4;

vec3 seen_by(int eye, vec2 spot) {
    return texture(eyes, vec2((spot.x + float(eye)) / 2.0, spot.y)).rgb;
}

vec3 laid_out() {
    if (mode == TOP_BOTTOM) return seen_by(screen.y > 0.5 ? 0 : 1, vec2(screen.x, fract(screen.y * 2.0)));
    if (mode == INTERLACED) return seen_by((int(gl_FragCoord.y) + left_eye_row) % 2, screen);
    // The left eye gets brightness, not its red alone: a red thing would otherwise vanish for one eye.
    if (mode == RED_CYAN) return vec3(dot(seen_by(0, screen), vec3(0.2126, 0.7152, 0.0722)), seen_by(1, screen).gb);
    return texture(eyes, crop.xy + screen * crop.zw).rgb;
}

void main() {
    vec3 light = clamp(laid_out(), 0.0, 1.0);
    vec3 encoded = mix(12.92 * light, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
    color = vec4(as_srgb ? encoded : light, 1.0);
}
