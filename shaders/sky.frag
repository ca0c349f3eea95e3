#include "sky.glsl"

in vec3 ray;
out vec4 color;

void main() {
    vec3 toward = normalize(ray);
    float height = 1.0 - exp(-5.0 * max(toward.y, 0.0));
    float sun = max(dot(toward, toward_sun), 0.0);
    vec3 glare = vec3(1.0, 0.9, 0.7) * (smoothstep(0.9993, 0.9996, sun) + 0.2 * pow(sun, 60.0));
    color = vec4(mix(horizon_color(), sky_color, height) + glare, 1.0);
}
