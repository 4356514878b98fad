// The optics of skin, per millimetre, with 610, 550 and 450 nm standing for red, green and blue.
// docs/skin.md gives the sources.
import bsdf.parameters;
import core.math;

// Whether any drawn object is skin.
extern static const bool HAS_SKIN = true;

// Absorption.
static const float3 BLOODLESS = float3(0.0331, 0.0459, 0.1219); // 0.0244 + 8.53 exp((154 - nm) / 66.2)
static const float3 MELANOSOME = float3(35.0, 49.4, 96.5);      // 6.6e10 nm^-3.33
static const float3 OXYGENATED_BLOOD = float3(0.807, 23.0, 33.6);
static const float3 DEOXYGENATED_BLOOD = float3(5.06, 28.6, 55.3);
static const float BLOOD_IN_MUSCLE = 0.04;

// Reduced scattering, which by similarity theory is taken to be the same in all directions.
static const float3 SKIN_SCATTERING = float3(3.47, 4.02, 5.34);   // 4.60 (nm / 500)^-1.421
static const float3 FAT_SCATTERING = float3(1.61, 1.73, 1.98);    // 1.84 (nm / 500)^-0.672
static const float3 MUSCLE_SCATTERING = float3(1.08, 1.19, 1.43); // 1.30 (nm / 500)^-0.926

// A thick layer that absorbs the share q of the light at each event reflects about exp(-this sqrt(q)).
static const float DARKENING = 4.5;

// What a walk keeps from the place where it enters.
struct Tissue
{
    float melanin, blood, oxygenation;
    float3 ink;                   // Its absorption over the dermis's scattering.
    float epidermis, dermis, fat; // Thicknesses.
    float ior;
    float cosine;                 // Of the refracted ray.
    float3 normal;

    static Tissue of(OpenPbr m)
    {
        Tissue tissue = {};
        tissue.melanin = saturate(m.skin_melanin);
        tissue.blood = saturate(m.skin_blood);
        tissue.oxygenation = saturate(m.skin_oxygenation);
        float3 root = log(clamp(m.skin_ink, 1e-3, 1)) / DARKENING;
        tissue.ink = root * root / max(1 - root * root, 0.1);
        tissue.epidermis = clamp(m.skin_epidermis, 0, 1e3);
        tissue.dermis = clamp(m.skin_dermis, 0, 1e3);
        tissue.fat = clamp(m.skin_fat, 0, 1e3);
        tissue.ior = clamp(m.specular_ior, 1, 3);
        return tissue;
    }

    float3 absorption_with(float blood_share)
    {
        return lerp(BLOODLESS, lerp(DEOXYGENATED_BLOOD, OXYGENATED_BLOOD, oxygenation), blood_share);
    }

    // Each layer's absorption over its scattering.
    property float3 epidermis_loss { get { return lerp(BLOODLESS, MELANOSOME, melanin) / SKIN_SCATTERING; } }

    property float3 dermis_loss { get { return absorption_with(blood) / SKIN_SCATTERING + ink; } }

    property float3 fat_loss { get { return absorption_with(blood) / FAT_SCATTERING; } }

    property float3 muscle_loss { get { return absorption_with(BLOOD_IN_MUSCLE) / MUSCLE_SCATTERING; } }

    // Roughly what a walk gives, for where there is none: the albedo image, and a surface seen from behind.
    property float3 color
    {
        get
        {
            float3 dermal = exp(-DARKENING * sqrt(dermis_loss / (1 + dermis_loss)));
            float3 twice_through = exp(-2.5 * epidermis_loss * epidermis * SKIN_SCATTERING);
            return dermal * twice_through / (1 + 2 * dermal * (1 - twice_through));
        }
    }
}
