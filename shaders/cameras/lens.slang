// A lens of spherical surfaces, traced from the film outwards (Kolb et al. 1995). Lengths are in
// millimetres. The film is the plane z = 0, and the scene lies towards -z.
import core.dispatch;
import core.math;

static const uint PUPIL_RINGS = 32;

struct LensSurface
{
    float z;
    float curvature; // Positive when it bulges towards the scene.
    float radius;    // Of its opening.
    float eta;       // The index behind it over the index before it.
}

struct Lens
{
    LensSurface* surfaces; // Film side first.
    uint surface_count;
    uint stop;             // The surface whose opening is `stop_radius`.
    float stop_radius;
    float film_radius;
    float focal_length;
    float units_per_mm;
    // The rest is filled in by `bound_pupil`. For film points along +x, ring by ring: a rectangle
    // (low xy, high xy) on the plane of the last surface that holds every ray that gets through.
    float4 pupils[PUPIL_RINGS];
    float centre_irradiance;
}

// Carries a ray from the film out of the lens. False when a rim or total reflection stops it.
bool pass_through(Lens* lens, float stop_radius, inout float3 origin, inout float3 direction)
{
    [loop]
    for (uint i = 0; i < lens.surface_count; i++)
    {
        let surface = lens.surfaces[i];
        // The sphere c |p|^2 = 2 p.z through the vertex, in a form that holds for a plane too.
        float3 p = origin - float3(0, 0, surface.z);
        p -= direction * (p.z / direction.z);
        float c = surface.curvature;
        float b = c * dot(p, direction) - direction.z;
        float discriminant = b * b - c * c * dot(p, p);
        if (discriminant < 0)
            return false;
        p -= direction * (c * dot(p, p) / (b + sqrt(discriminant)));
        if (dot(p.xy, p.xy) > sqr(i == lens.stop ? stop_radius : surface.radius))
            return false;
        origin = p + float3(0, 0, surface.z);
        direction = refract(direction, float3(0, 0, 1) - c * p, surface.eta);
        if (direction.z >= 0)
            return false;
    }
    return true;
}

bool gets_through(Lens* lens, float stop_radius, float film_x, float2 target)
{
    float3 origin = float3(film_x, 0, 0);
    float3 direction = normalize(float3(target, lens.surfaces[0].z) - origin);
    return pass_through(lens, stop_radius, origin, direction);
}

// A ray for a film point, and its weight: 1 on average at the centre of the film, whatever the stop.
float sample_lens(Lens* lens, float2 film, float2 u, out float3 origin, out float3 direction)
{
    float radius = length(film);
    float4 pupil = lens.pupils[min(uint(radius / lens.film_radius * PUPIL_RINGS), PUPIL_RINGS - 1)];
    float2 p = lerp(pupil.xy, pupil.zw, u);
    float2 turn = radius > 0 ? film / radius : float2(1, 0);
    float z = lens.surfaces[0].z;
    origin = float3(film, 0);
    direction = normalize(float3(p.x * turn + p.y * float2(-turn.y, turn.x), z) - origin);
    float irradiance = sqr(sqr(direction.z) / z) * (pupil.z - pupil.x) * (pupil.w - pupil.y);
    return pass_through(lens, lens.stop_radius, origin, direction) ? irradiance / lens.centre_irradiance : 0;
}

// The part of `area` through which rays from a film point get out; low above high when there is none.
float4 narrow(Lens* lens, float stop_radius, float film_x, float4 area)
{
    static const uint GRID = 24;
    float2 cell = (area.zw - area.xy) / GRID;
    float4 found = float4(FAR, FAR, -FAR, -FAR);
    [loop]
    for (uint i = 0; i < GRID * GRID && area.x < area.z; i++)
    {
        float2 target = area.xy + (float2(i % GRID, i / GRID) + 0.5) * cell;
        if (gets_through(lens, stop_radius, film_x, target))
            found = float4(min(found.xy, target - 1.5 * cell), max(found.zw, target + 1.5 * cell));
    }
    return found;
}

// The stop is closed by halves, each search within the last, so that no grid can miss a small pupil.
float4 pupil_from(Lens* lens, float film_x)
{
    let last = lens.surfaces[0];
    float reach = 1.5 * last.radius;
    float4 area = float4(-reach, -reach, reach, reach);
    float stop_radius = max(2 * reach, lens.stop_radius);
    [loop]
    for (uint passes_left = 2; passes_left > 0;)
    {
        stop_radius = max(stop_radius / 2, lens.stop_radius);
        area = narrow(lens, stop_radius, film_x, area);
        passes_left -= stop_radius == lens.stop_radius ? 1 : 0;
    }
    return area;
}

[shader("compute")]
[numthreads(8, 1, 1)]
void bound_pupil(uint3 id: SV_DispatchThreadID, uniform Lens* lens)
{
    uint ring = thread_index(id);
    float4 bounds = float4(FAR, FAR, -FAR, -FAR);
    [loop]
    for (uint edge = ring; edge <= ring + 1; edge++)
    {
        float4 pupil = pupil_from(lens, lens.film_radius * edge / PUPIL_RINGS);
        bounds = float4(min(bounds.xy, pupil.xy), max(bounds.zw, pupil.zw));
    }
    lens.pupils[ring] = bounds.x < bounds.z ? bounds : 0;
    if (ring > 0)
        return;

    // Seen from the centre, the pupil is a disk. Bisection finds its rim.
    float2 rim = float2(0, 2 * lens.surfaces[0].radius);
    [loop]
    for (uint i = 0; i < 30; i++)
    {
        float middle = (rim.x + rim.y) / 2;
        rim = gets_through(lens, lens.stop_radius, 0, float2(middle, 0)) ? float2(middle, rim.y) : float2(rim.x, middle);
    }
    lens.centre_irradiance = PI * sqr(rim.y) / (sqr(rim.y) + sqr(lens.surfaces[0].z));
}
