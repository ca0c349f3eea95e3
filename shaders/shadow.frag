// The shadow pass keeps depth alone.

void main() {}
