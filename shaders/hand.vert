// A skinned hand. Its bones are consecutive things, each holding the move from the bone's rest pose.

#define VARYING out
#include "instancing.glsl"
#include "surface.glsl"

in vec3 in_position;
in vec3 in_normal;
in vec3 in_bones;
in vec3 in_weights;

void main() {
    eye = gl_InstanceID;
    world_position = vec3(0.0);
    world_normal = vec3(0.0);
    for (int i = 0; i < 3; i++) {
        int bone = int(in_bones[i]);
        vec4 orientation = thing_texel(bone, 1);
        world_position += in_weights[i] * (thing_texel(bone, 0).xyz + turn(orientation, in_position));
        world_normal += in_weights[i] * turn(orientation, in_normal);
    }
    uv = vec2(0.0);
    flags = 0;
    albedo = thing_texel(0, 3);
    place_for_eye(view_projection[eye] * vec4(world_position, 1.0), eye);
}
