// The sums that paths add to, a cell for each pixel of each layer.
import core.dispatch;
import core.math;
__exported import film.schedule;

enum Filter : uint
{
    Box,
    Tent,
    Gaussian,
}

// What the ray through a pixel's centre meets first.
struct Probe
{
    float depth;
    int prim_id;
    int instance_id;
    int element_id;
}

struct Film
{
    Schedule schedule;
    uint* jobs_started; // By slot.
    float4* light;      // Radiance, and in w how much of the backdrop shows.
    float3* albedo;     // Null when no guide is wanted.
    float3* normal;
    Probe* probes;      // By pixel id.
    Filter filter;

    // Samples are spread like the filter, so that each has weight 1 in one pixel.
    float2 offset_from_centre(float2 u)
    {
        static const float SIGMA = 0.4;
        static const float RADIUS = 1.5;
        if (filter == Filter.Box)
            return u - 0.5;
        if (filter == Filter.Tent)
            return select(u < 0.5, sqrt(2 * u) - 1, 1 - sqrt(2 - 2 * u));
        float radius = SIGMA * safe_sqrt(-2 * log(1 - u.x * (1 - exp(-0.5 * sqr(RADIUS / SIGMA)))));
        return radius * float2(cos(2 * PI * u.y), sin(2 * PI * u.y));
    }

    // A value that is not finite is dropped: it would spoil its pixel for good.
    void add(uint cell, float3 radiance, float backdrop = 0)
    {
        float4 value = float4(radiance, backdrop);
        if (any(value != 0) && all(abs(value) < 1e30))
            store_wide(light + cell, load_wide(light + cell) + value);
    }

    void add_guides(uint cell, float3 reflectance, float3 direction)
    {
        if (albedo == nullptr || !all(abs(reflectance + direction) < 1e30))
            return;
        albedo[cell] += reflectance;
        normal[cell] += direction;
    }

    Probe* probe(uint cell) { return probes + schedule.pixel_id(cell); }
}
