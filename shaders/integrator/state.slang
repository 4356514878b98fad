// What the kernels of the wavefront hand to one another. One wave of work is:
//
//   generate        idle slots start their next camera ray
//   trace           each path's ray finds its nearest hit
//   volumes         paths cross the volumes, and those that collide there are shaded at once
//   walk            paths under a surface take a step, unless they reach the surface first
//   sort            of the other paths, those that hit the same material are put side by side
//   graphs          the MaterialX graphs compute their outputs at the hits
//   shade           light at the hit is added, a shadow ray is queued, and the path goes on or frees its slot
//   list_idle       the freed slots are listed in the order of their pixels
//   advance         the queues are sized for the next wave
//   graph_emission  light samples get the emission that comes from a graph or a paged texture
//   shadow          light that gets through, dimmed by the volumes, is added
import accel.traverse;
import bsdf.openpbr;
import cameras.camera;
import core.dispatch;
import core.math;
import core.ray;
import core.sobol;
import film.film;
import geometry.object;
import guiding.field;
import integrator.media;
import lights.lights;
import materials.material;
import skin.tissue;
__exported import caustics.photons;
__exported import integrator.culling;
__exported import integrator.passes;
__exported import integrator.path;
__exported import integrator.visibility;
__exported import lights.emission_batch;
__exported import materials.paging;

static const uint WAVE_GROUP = 64;
// The code of `shade` is larger than a GPU's instruction cache. A large group runs through it in step, and so
// shares each fetch.
static const uint SHADE_GROUP = 512;
static const uint SORT_GROUP = 512;
static const uint SORT_WINDOW = 4096;
// In place of a hit's distance: the path scattered in a volume or under a surface first, and has been dealt with.
static const float COLLIDED = -3e38;

// Whether any surface in the scene is less than opaque.
extern static const bool HAS_NON_OPAQUE = true;

// What path guiding expects of a path.
struct Prospect
{
    float first_radiance = 0; // The field's, at its first diffuse bounce.
    // The light ahead of it, relative to that. Roulette goes by this times its throughput (Vorba and Křivánek 2016).
    float worth = 1;
}

struct ShadowRay
{
    Ray ray;
    float3 radiance;
    uint cell;

    // It no longer knows its sample's number, so its own digits seed it.
    property uint seed
    {
        get
        {
            uint3 digits = asuint(ray.origin) + 31 * asuint(ray.direction);
            return hash(hash(hash(digits.x + cell) + digits.y) + digits.z);
        }
    }
}

// Dimmed so that no channel is above the limit.
float3 at_most(float3 radiance, float limit)
{
    return radiance * min(limit / max(max_of(radiance), 1e-30), 1);
}

struct ShadowKind
{
    uint shadow; // The light's.
    uint through_glass;
    uint starts_in_medium;
    Cutaway cutaway;
}

struct Queues
{
    uint path_counts[2];
    uint sorted_count; // Of `LaunchParams.order`.
    uint idle_count;
    uint shadow_count;
    // What the kernels that follow `advance` have to do, while the counts above start again.
    uint idle_slots;
    uint shadow_rays;
    uint trace_cursor;
    uint shadow_cursor;
    uint64_t jobs_done;
    uint busy_slots;
    Dispatch generate, trace, paths, sort, shade, shadow;
}

// Everything that stays the same from a picture's first sample to its last.
struct LaunchParams
{
    Accel* accel;
    Object* objects;
    Material* materials;
    Lights* lights;
    BsdfTables* tables;
    Film* film;
    Passes* passes;   // With HAS_PASSES.
    Photons* photons; // With HAS_PHOTONS.
    Queues* queues;
    Paging* paging;
    Ray* rays[2]; // Each wave reads one side and fills the other.
    Path* paths[2];
    Hit* hits;
    uint* order; // Of the paths, for shading.
    uint* idle_bits; // One for each slot whose path has ended in this wave.
    uint* idle_slots;
    ShadowRay* shadow_rays;
    ShadowKind* shadow_kinds;
    EmissionSample* emission_samples; // By shadow ray. Null when no emission comes late.
    Interior* interiors;              // By slot.
    uint4* medium_stacks;             // By slot; see nested_dielectrics.slang.
    float* indices;                   // By slot: the index of refraction around a path with KNOWS_INDEX.
    Cutaway* cutaways;                // By slot.
    Tissue* tissues;                  // By slot.
    Field* field;
    Prospect* prospects;              // By slot.
    float4* graph_outputs;
    uint graph_output_count;
    Visibility visibility; // With HAS_RAY_FLAGS.
    Camera camera;
    uint seed;
    uint sample_bits;
    uint max_bounces;
    uint max_transparency;
    uint caustics;
    uint show_domes;
    uint has_motion;
    uint has_non_opaque; // Whether shadow rays need their kinds.
    float clamp;
    float millimetre; // In the stage's units.

    property bool is_guided { get { return field.is_used != 0; } }

    // Every layer of a pixel draws from the one sequence.
    Sampler sampler(Path path)
    {
        return { hash(film.schedule.pixel_id(path.cell) ^ hash(seed)), path.sample, sample_bits };
    }

    // Whether shadow rays may go straight through its clear glass.
    bool lets_through(Object* object) { return caustics == 0 || (object.flags & IS_PANE) != 0; }

    Cutaway cutaway_of(Path path)
    {
        if (!path.has(HAS_CUTAWAY))
            return { 0, 0 };
        return cutaways[film.schedule.slot_of(path.cell)];
    }

    float4* graph_outputs_of(uint hit) { return graph_outputs + hit * graph_output_count; }

    void queue(uint side, Path path, Ray ray)
    {
        uint index = reserve(&queues.path_counts[side]);
        store_wide(rays[side] + index, ray);
        store_wide(paths[side] + index, path);
    }
}
