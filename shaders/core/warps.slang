// Maps from the unit square that several kinds of sampler share.
import core.math;

// Shirley and Chiu's concentric map, which keeps strata compact.
float2 sample_disk(float2 u)
{
    float2 p = 2 * u - 1;
    bool wide = abs(p.x) > abs(p.y);
    float radius = wide ? p.x : p.y;
    float angle = radius == 0 ? 0 : (PI / 4) * (wide ? p.y : p.x) / radius;
    return radius * (wide ? float2(cos(angle), sin(angle)) : float2(sin(angle), cos(angle)));
}

// The density is z / pi.
float3 sample_cosine_hemisphere(float2 u)
{
    float2 p = sample_disk(u);
    return float3(p, safe_sqrt(1 - dot(p, p)));
}
