// Steps through the homogeneous inside of a solid.
import bsdf.openpbr;
import bsdf.phase;
import core.math;
import lights.conventions;

// At the surface, this share of a subsurface walk's decisions is guided. The rest finds light from behind.
static const float GUIDED_SHARE = 0.6;
// Guided directions take no account of the phase function, so they are dropped by this anisotropy.
static const float MOST_GUIDED_ANISOTROPY = 0.5;
// Roulette is the only noise of a guided walk, and it does not stray far, so it is spared by this factor.
static const float GUIDED_WORTH = 4;
static const float WALK_WORTH = 0.5;
static const float STEPS_OF_A_SHORT_WALK = 8;

// One colour channel, the hero, makes a path's decisions in a medium. Each channel's light is weighed against the
// chance that any of them would have made the same ones (Wilkie et al. 2014).
struct Channels
{
    float3 chances; // Of being the hero, given the decisions so far.
    uint hero;

    // It stretches `u` to be uniform again.
    static Channels choose(float3 throughput, inout float u)
    {
        float3 chances = throughput / max(3 * mean_of(throughput), 1e-30);
        if (!takes_second(u, chances.x, chances.y + chances.z))
            return { chances, 0 };
        return { chances, takes_second(u, chances.y, chances.z) ? 2 : 1 };
    }

    float of_hero(float3 v) { return hero == 0 ? v.x : hero == 1 ? v.y : v.z; }

    // Over them all, of a decision that has this density for each.
    float density_of(float3 densities) { return max(dot(chances, densities), 1e-30); }

    // Takes note of such a decision, and returns that density.
    [mutating]
    float decide(float3 densities)
    {
        float density = density_of(densities);
        chances *= densities / density;
        return density;
    }
}

// The solid that a path is in.
struct Interior
{
    Medium medium;
    // Of a subsurface walk, which keeps its hero to the end.
    uint steps;
    Channels channels;
}

// A point of a random walk.
//
// Under a flat surface, the light that gets out falls as exp(-decay * optical depth). Dwivedi's walk follows that:
// it favours directions towards the surface, and longer steps along them (Křivánek and d'Eon 2014, Meng et al. 2016).
// Its chance falls in the same way, so a path that has gone deep all the same goes on unguided.
struct Walk
{
    Medium medium;
    float3 up = 0;
    float3 decay = 0.5;
    float share = 0;
    float3 escape = 0; // The share, times the light that gets out from here relative to that at the surface.

    // `normal` is that of the surface where the path went in, or 0 for a walk that is not guided.
    static Walk under(Medium medium, float3 normal, float depth)
    {
        Walk walk = { medium, normal };
        if (!HAS_RARE_LOBES || all(normal == 0))
            return walk;
        // D'Eon's fit to the root of albedo * atanh(decay) = decay.
        float3 albedo = max(medium.albedo, 0.01), power = 2.44294 - 0.0215813 * albedo + 0.578637 / albedo;
        walk.decay = clamp(sqrt(saturate(1 - pow(albedo, power))), 0.01, 0.9);
        walk.share = GUIDED_SHARE * saturate(1 - abs(medium.anisotropy) / MOST_GUIDED_ANISOTROPY);
        walk.escape = walk.share * (1 + 2.0 / 3 * walk.decay) * exp(-walk.decay * medium.extinction * max(depth, 0));
        return walk;
    }

    // A channel that only absorbs takes no steps.
    property float3 rate { get { return select(medium.albedo > 0, medium.extinction, float3(0)); } }

    // By which a guided step's rate is multiplied, and a guided direction's density divided.
    float3 slowing(float3 direction) { return 1 - decay * dot(direction, up); }

    // The chance of a guided decision, if that finds `gain` times the light that gets out from here.
    float3 guided_chance(float3 gain) { return escape * gain / (1 - share + escape * gain); }

    // How far the path goes before it scatters, which may be FAR.
    float step_length(Channels channels, float3 direction, float u)
    {
        float chance = channels.of_hero(guided_chance(1 / slowing(direction)));
        float chosen = channels.of_hero(takes_second(u, 1 - chance, chance) ? rate * slowing(direction) : rate);
        return chosen > 0 ? min(-log(1 - u) / chosen, FAR) : FAR;
    }

    // For a step that ends in scattering, or else at a surface.
    float3 step_weight(inout Channels channels, float3 direction, float distance, bool scatters)
    {
        float3 guided_rate = rate * slowing(direction);
        float3 value = exp(-medium.extinction * distance) * (scatters ? medium.extinction * medium.albedo : 1);
        float3 plain = exp(-rate * distance) * (scatters ? rate : 1);
        float3 guided = exp(-guided_rate * distance) * (scatters ? guided_rate : 1);
        float3 chance = guided_chance(1 / slowing(direction));
        return value / channels.decide((1 - chance) * plain + chance * guided);
    }

    // For roulette: the light that a path here can expect, over the root of what it will cost. A walk that has taken
    // many steps is likely to take as many again.
    float3 worth_after(uint steps)
    {
        return WALK_WORTH * (1 - share + GUIDED_WORTH * escape) * rsqrt(1 + steps / STEPS_OF_A_SHORT_WALK);
    }

    // The integral of `decay / slowing` over the cosine.
    property float3 spread { get { return log((1 + decay) / (1 - decay)); } }

    property float3 guided_turn_chance { get { return guided_chance(spread / (2 * decay)); } }

    float3 turn_pdf(HenyeyGreenstein phase, float3 wi)
    {
        return lerp(phase.pdf(wi), decay / (2 * PI * spread * slowing(wi)), guided_turn_chance);
    }

    // The next direction, for which it weighs the throughput.
    float3 turn(inout Channels channels, float3 direction, float2 u, inout float3 throughput)
    {
        let phase = HenyeyGreenstein(-direction, medium.anisotropy);
        float chance = channels.of_hero(guided_turn_chance);
        float3 wi;
        if (share > 0 && takes_second(u.x, 1 - chance, chance))
        {
            float k = channels.of_hero(decay), angle = 2 * PI * u.y;
            float z = clamp((1 - (1 + k) * exp(-u.x * channels.of_hero(spread))) / k, -1, 1);
            wi = Frame.around(up).to_world(float3(safe_sqrt(1 - z * z) * float2(cos(angle), sin(angle)), z));
        }
        else
            wi = phase.sample(float3(u, 0)).direction;
        if (share > 0)
            throughput *= phase.pdf(wi) / channels.decide(turn_pdf(phase, wi));
        return wi;
    }
}
