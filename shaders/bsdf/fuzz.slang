// Upright fibres over the surface, as a linearly transformed cosine. Zeltner, Burley and Chiang 2022,
// "Practical Multiple-Scattering Sheen Using Linearly Transformed Cosines". The fits to their tables are
// MaterialX's.
import bsdf.conventions;
import bsdf.parameters;
import core.math;

float fibre_roughness(OpenPbr m)
{
    return clamp(m.fuzz_roughness, 0.01, 1);
}

// The share of the light that the fuzz keeps from the layers beneath.
float fuzz_cover(OpenPbr m, float cosine)
{
    if (!HAS_RARE_LOBES || !(m.fuzz_weight > 0))
        return 0;
    float r = fibre_roughness(m);
    float width = r * (0.0206607 + 1.58491 * r) / (0.0379424 + r * (1.32227 + r));
    float peak = r * (-0.193854 + r * (-1.14885 + r * (1.7932 - 0.95943 * r * r))) / (0.046391 + r);
    float least = r * (0.000654023 + r * (-0.0207818 + 0.119681 * r)) / (1.26264 + r * (-1.92021 + r));
    float bell = exp(-0.5 * sqr((cosine - peak) / width)) / (width * sqrt(2 * PI));
    return saturate(m.fuzz_weight) * saturate(bell + least);
}

struct Fuzz
{
    float3 normal = float3(0, 0, 1);
    float3 albedo = float3(0);
    // The map to a cosine lobe scales the part of a direction in the surface, and shears it by its height.
    float scale = 1;
    float3 shear = float3(0);

    static Fuzz around(float3 normal, OpenPbr m, float3 wo)
    {
        float r = fibre_roughness(m), cosine = saturate(dot(wo, normal));
        Fuzz fuzz = {};
        fuzz.normal = normal;
        fuzz.albedo = fuzz_cover(m, cosine) * saturate(m.fuzz_color);
        fuzz.scale = r * (2.58126 * cosine + 0.813703 * r) / (1 + cosine * (0.310327 * cosine + 2.60994 * r));
        float lean = (r - 1) * r * r * r / (0.0000254053 + cosine * (1.71228 - 1.71506 * r) + 1.34174 * r * r);
        fuzz.shear = lean * rsqrt(1 + cosine) * (wo - cosine * normal);
        return fuzz;
    }

    // The value is the albedo times this.
    float pdf(float3 wi)
    {
        float height = dot(wi, normal);
        float3 original = scale * (wi - height * normal) + height * (shear + normal);
        return height > 0 ? height * INV_PI * sqr(scale / dot(original, original)) : 0;
    }

    // Turns a direction drawn by its cosine into one drawn by `pdf`.
    float3 warp(float3 original)
    {
        float height = dot(original, normal);
        return normalize(original - height * (shear + normal) + scale * height * normal);
    }
}
