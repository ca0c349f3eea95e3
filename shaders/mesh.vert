#define VARYING out
#include "instancing.glsl"
#include "surface.glsl"

in vec3 in_position;
in vec3 in_normal;
in vec2 in_uv;
in vec4 in_color;

// Lays a texture flat on whichever side the surface mostly faces.
vec2 side_uv(vec3 point, vec3 normal) {
    vec3 facing = abs(normal);
    if (facing.y >= max(facing.x, facing.z)) return vec2(point.x, -point.z);
    return facing.x > facing.z ? point.zy : point.xy;
}

void main() {
    int thing = gl_InstanceID / eye_count;
    eye = gl_InstanceID % eye_count;
    vec4 place = thing_texel(thing, 0);
    vec4 orientation = thing_texel(thing, 1);
    vec4 scale = thing_texel(thing, 2);
    vec3 point = in_position * scale.xyz;
    flags = int(scale.w);
    world_position = place.xyz + turn(orientation, point);
    world_normal = turn(orientation, normalize(in_normal / scale.xyz));
    uv = place.w > 0.0 ? side_uv(point, in_normal) / place.w : in_uv;
    albedo = thing_texel(thing, 3) * ((flags & IGNORES_MESH_COLORS) == 0 ? in_color : vec4(1.0));
    place_for_eye(view_projection[eye] * vec4(world_position, 1.0), eye);
}
