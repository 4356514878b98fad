// Reflectance of smooth interfaces. `eta` is the index of refraction beyond one over that before it.
import core.math;

// 0 under total internal reflection.
float refracted_cosine(float cosine, float eta)
{
    return safe_sqrt(sqr(eta) - 1 + sqr(cosine)) / eta;
}

// Signed amplitudes for light polarised across and along the plane of incidence.
float2 fresnel_amplitudes(float cosine, float refracted, float eta)
{
    float2 before = float2(cosine, eta * cosine);
    float2 beyond = float2(eta * refracted, refracted);
    return (before - beyond) / max(before + beyond, 1e-20);
}

float fresnel_dielectric(float cosine, float eta)
{
    float2 amplitudes = fresnel_amplitudes(cosine, refracted_cosine(cosine, eta), eta);
    return 0.5 * dot(amplitudes, amplitudes);
}

// Of diffuse light, for eta >= 1. The fit is OpenPBR's.
float mean_fresnel_dielectric(float eta)
{
    return log((10893 * eta - 1438.2) / (-774.4 * sqr(eta) + 10212 * eta + 1));
}

// The square root of the reflectance at normal incidence, negative for eta < 1.
float amplitude_from_eta(float eta)
{
    return (eta - 1) / (eta + 1);
}

float eta_from_amplitude(float amplitude)
{
    return (1 + amplitude) / (1 - amplitude);
}

float schlick_weight(float cosine)
{
    return sqr(sqr(1 - cosine)) * (1 - cosine);
}

// The F82-tint model of a metal (Kutz et al. 2021) takes this times `cosine * (1 - cosine)^6` from Schlick's
// curve, so that the curve is multiplied by `tint` at 82 degrees.
float3 edge_dip(float3 f0, float3 tint)
{
    let edge = 1.0 / 7;
    return lerp(f0, 1, schlick_weight(edge)) * (1 - tint) / (edge * (1 - edge) * schlick_weight(edge));
}
