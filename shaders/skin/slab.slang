// A random walk through a flat slab that has the layers of skin on both faces.
//
// Depths are counted in mean free paths. One walk then serves all three colours, each with its own depths for
// the layers, and a colour's weight only ever falls. Red's paths give the spread and the slab's thickness.
import bsdf.fresnel;
import core.math;
import core.sobol;
import skin.tissue;

static const int MOST_EVENTS = 1024;
// Below this weight a walk plays roulette.
static const float FAINT = 0.03;

struct Emergence
{
    float3 weight;    // 0: it was absorbed.
    float2 offset;    // Along the slab, in millimetres.
    bool is_far_side;
}

struct Slab
{
    float3 spans[3];  // Of epidermis, dermis and fat. Muscle fills the rest.
    float3 losses[4]; // Absorption for each mean free path.
    float3 middle;

    __init(Tissue tissue, float thickness)
    {
        float skin = min(thickness / 2, tissue.epidermis + tissue.dermis);
        float fat = min(thickness / 2 - skin, tissue.fat);
        middle = skin * SKIN_SCATTERING + fat * FAT_SCATTERING + (thickness / 2 - skin - fat) * MUSCLE_SCATTERING;
        spans = { tissue.epidermis * SKIN_SCATTERING, tissue.dermis * SKIN_SCATTERING, tissue.fat * FAT_SCATTERING };
        losses = { tissue.epidermis_loss, tissue.dermis_loss, tissue.fat_loss, tissue.muscle_loss };
    }

    property float bottom { get { return 2 * middle.r; } }

    float under_nearer_face(float depth) { return min(depth, bottom - depth); }

    // The absorption on a straight way from the middle, with a sign for the side.
    float3 loss_from_middle(float depth)
    {
        float3 loss = loss_from_face(middle.r) - loss_from_face(under_nearer_face(depth));
        return depth < middle.r ? -loss : loss;
    }

    float3 loss_from_face(float depth)
    {
        float3 left = depth, loss = 0;
        [ForceUnroll]
        for (int layer = 0; layer < 3; layer++)
        {
            loss += losses[layer] * min(left, spans[layer]);
            left = max(left - spans[layer], 0);
        }
        return loss + losses[3] * left;
    }

    // In millimetres.
    float free_path(float depth)
    {
        float below_dermis = under_nearer_face(depth) - spans[0].r - spans[1].r;
        float deeper = below_dermis < spans[2].r ? FAT_SCATTERING.r : MUSCLE_SCATTERING.r;
        return 1 / (below_dermis < 0 ? SKIN_SCATTERING.r : deeper);
    }

    // Green and blue have more free paths to cross than red. Diffusion says what that leaves of them.
    property float3 beyond_red { get { return exp(-2 * (middle - middle.r) * sqrt(3 * losses[1])); } }
}

// Two numbers between 0 and 1, of 16 bits each.
float2 next_pair(inout uint state)
{
    state += 0x9e3779b9;
    uint bits = hash(state);
    return (float2(bits & 0xffff, bits >> 16) + 0.5) / 0x10000;
}

Emergence walk(Tissue tissue, float thickness, uint seed)
{
    let slab = Slab(tissue, thickness);
    Emergence result = { float3(1), float2(0), false };
    float depth = 0;
    float3 loss_here = slab.loss_from_middle(depth);
    float3 direction = float3(0, 0, tissue.cosine);
    [loop]
    for (int event = 0; event < MOST_EVENTS; event++)
    {
        float2 u = next_pair(seed), turn = next_pair(seed);
        float reached = clamp(depth - log(u.x) * direction.z, 0, slab.bottom);
        float3 loss_there = slab.loss_from_middle(reached);
        result.weight *= exp(-abs((loss_there - loss_here) / direction.z));
        result.offset += direction.xy * ((reached - depth) / direction.z * slab.free_path((depth + reached) / 2));
        depth = reached;
        loss_here = loss_there;

        if (depth > 0 && depth < slab.bottom)
        {
            // Never quite level, as lengths are found from changes of depth.
            float cosine = lerp(1e-3, 1, abs(2 * turn.x - 1)) * (turn.x < 0.5 ? -1 : 1);
            float angle = 2 * PI * turn.y;
            direction = float3(safe_sqrt(1 - cosine * cosine) * float2(cos(angle), sin(angle)), cosine);
        }
        else if (turn.x < fresnel_dielectric(abs(direction.z), 1 / tissue.ior))
            direction.z = -direction.z;
        else
        {
            result.is_far_side = depth > 0;
            result.weight *= result.is_far_side ? slab.beyond_red : 1;
            return result;
        }

        float chance = max_of(result.weight) / FAINT;
        if (u.y >= chance)
            break;
        result.weight /= min(chance, 1);
    }
    result.weight = 0;
    return result;
}
