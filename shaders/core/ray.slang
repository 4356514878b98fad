// A ray reaches from its origin to `reach` along a unit direction, in world space.
struct Ray
{
    float3 origin;
    float reach;
    float3 direction;
    float time; // 0 at shutter open, 1 at its close.

    float3 at(float distance) { return origin + distance * direction; }
}
