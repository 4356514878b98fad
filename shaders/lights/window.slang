// Directions through a parallelogram, seen from the origin: evenly in solid angle where that pays and keeps
// its digits (after Ureña et al. 2013), and otherwise evenly in area.
import core.math;
import core.warps;

struct Window
{
    float3 centre, x, y; // `x` and `y` reach from the centre to the edges.
    bool is_round;       // Only the ellipse within it is sampled.
    float solid_angle;   // 0: sampled by area.
    float start_angle;
    float2 low, high; // The corners, from the foot of the origin, in units of its height.

    __init(float3 centre, float3 x, float3 y, bool is_round)
    {
        this.centre = centre;
        this.x = x;
        this.y = y;
        this.is_round = is_round;
        solid_angle = start_angle = 0;
        low = high = 0;
        float2 size = float2(length(x), length(y));
        bool is_near = dot(centre, centre) < 100 * dot(size, size);
        if (is_round || !is_near || abs(dot(x, y)) > 1e-4 * size.x * size.y)
            return;
        float2 middle = float2(dot(centre, x), dot(centre, y)) / size;
        float scale = 1 / abs(dot(centre, cross(x / size.x, y / size.y)));
        low = (middle - size) * scale;
        high = (middle + size) * scale;
        start_angle = strip(low.x);
        float angle = strip(high.x) - start_angle;
        if (angle > max(2e-3, 0.01 * abs(start_angle)))
            solid_angle = angle;
    }

    // The signed solid angle between the foot and `across`, from `low.y` to `high.y`.
    float strip(float across)
    {
        float2 along = float2(low.y, high.y);
        float2 real = sqrt(1 + across * across + along * along);
        float2 imaginary = across * along;
        return atan2(imaginary.y * real.x - imaginary.x * real.y, real.x * real.y + imaginary.x * imaginary.y);
    }

    float3 sample(float2 u)
    {
        float2 at = is_round ? sample_disk(u) : 2 * u - 1;
        if (solid_angle > 0)
        {
            float2 along = float2(low.y, high.y);
            float2 sines = along * rsqrt(1 + along * along);
            float angle = start_angle + u.x * solid_angle;
            float run = sqr(sines.y - sines.x * cos(angle)) - sqr(sin(angle)) / (1 + sqr(low.y));
            float across = sin(angle) * rsqrt(max(run, 1e-20));
            float2 ends = along * rsqrt(1 + across * across + along * along);
            float sine = lerp(ends.x, ends.y, u.y);
            float2 point = float2(across, sine * sqrt((1 + across * across) / max(1 - sine * sine, 1e-20)));
            at = 2 * saturate((point - low) / (high - low)) - 1;
        }
        return normalize(centre + at.x * x + at.y * y);
    }

    // For a direction that passes through it.
    float pdf(float3 direction)
    {
        if (solid_angle > 0)
            return 1 / solid_angle;
        float3 normal = cross(x, y);
        float projected = abs(dot(normal, direction));
        return projected > 0 ? sqr(dot(normal, centre) / projected) / ((is_round ? PI : 4) * projected) : 0;
    }
}
