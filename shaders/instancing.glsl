// Included by vertex shaders. Each thing is drawn once for each eye, in one call, into a picture that
// holds the eyes side by side.

uniform mat4 view_projection[2];
uniform int eye_count;

// Four texels a thing: position and tile size, orientation, scale and flags, colour.
uniform sampler2D things;
uniform int first_thing;

vec4 thing_texel(int thing, int part) {
    int texel = (first_thing + thing) * 4 + part;
    int width = textureSize(things, 0).x;
    return texelFetch(things, ivec2(texel % width, texel / width), 0);
}

vec3 turn(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

void place_for_eye(vec4 clip, int eye) {
    float side = eye_count == 1 ? 0.0 : float(2 * eye - 1);
    gl_ClipDistance[0] = clip.w + side * clip.x;  // keeps each eye out of the other's half
    gl_Position = vec4((clip.x + side * clip.w) / float(eye_count), clip.yzw);
}
