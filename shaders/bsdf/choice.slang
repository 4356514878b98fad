// Which lobe a sample is drawn from.
import bsdf.conventions;
import core.math;

enum Lobe
{
    Diffuse,
    Specular,
    Coat,
    Fuzz,
    Beneath,
    Passed,
}

static const int LOBE_COUNT = 6;

struct LobeChoice
{
    float chances[LOBE_COUNT];

    // In proportion to each lobe's albedo, which gives every sample about the same weight.
    static LobeChoice by(float albedos[LOBE_COUNT])
    {
        LobeChoice choice = { albedos };
        float total = 1e-30;
        [ForceUnroll]
        for (int i = 0; i < LOBE_COUNT; i++)
            total += choice.chance(Lobe(i));
        [ForceUnroll]
        for (int i = 0; i < LOBE_COUNT; i++)
            choice.chances[i] /= total;
        return choice;
    }

    float chance(Lobe lobe)
    {
        bool is_linked = lobe == Lobe.Coat ? HAS_COAT : HAS_RARE_LOBES || (lobe != Lobe.Fuzz && lobe != Lobe.Beneath);
        return is_linked ? chances[int(lobe)] : 0;
    }

    // Stretches the lobe's part of `u` back over the unit interval, so that its samples stay stratified.
    // `its_chance` is 0 when the surface is black.
    Lobe choose(inout float u, out float its_chance)
    {
        var lobe = Lobe.Diffuse;
        float start = 0, end = 0;
        its_chance = 0;
        [ForceUnroll]
        for (int i = 0; i < LOBE_COUNT; i++)
        {
            if (chance(Lobe(i)) > 1e-12 && u >= end)
            {
                lobe = Lobe(i);
                start = end;
                its_chance = chance(Lobe(i));
            }
            end += chance(Lobe(i));
        }
        u = clamp((u - start) / max(its_chance, 1e-12), 0, ONE_BELOW);
        return lobe;
    }
}
