// Next-event estimation for a BSDF whose narrow lobes miss most light samples. Of several samples, the shadow ray goes
// to one, by what each would bring (Talbot et al. 2005, "Importance Resampling for Global Illumination").
import bsdf.conventions;
import core.math;
import integrator.state;
import integrator.vertex;
import lights.lights;

// A shadow ray that could bring less than this, for each unit of irradiance, is left to roulette.
static const float WORTHWHILE_RESPONSE = 0.01;
// The same for a single sample, and for each unit of albedo.
static const float WORTHWHILE_SHARE = 0.05;

extension Vertex
{
    // Roulette for the shadow ray of a single sample that has missed the lobes. What is seen sharply is spared, as the
    // faint edge of a highlight may be all of its light.
    void thin_out(inout LightSample light, BsdfValue lit, float3 albedo, float u)
    {
        float worth = mean_of(lit.diffuse + lit.specular) * light.weight(lit.pdf);
        float bar = WORTHWHILE_SHARE * mean_of(albedo);
        if (path.pdf == 0 || worth >= bar)
            return;
        if (u * bar < worth)
            light.radiance *= bar / worth;
        else
            light.pdf = 0;
    }

    // It stands for all of the candidates, and keeps its own density for MIS. `u.xyz` are as for `sample_light`.
    LightSample resample_light<Bsdf : IBsdf>(Bsdf bsdf, uint count, Receiver receiver, float4 u)
    {
        LightSample chosen = {};
        float total = 0, chosen_worth = 1, irradiance = 0;
        [loop]
        for (uint i = 0; i < count; i++)
        {
            float3 v = float3(frac(u.xy + i * float2(0.7548777, 0.5698403)), min((u.z + i) / count, ONE_BELOW));
            let light = sample_light(params.lights, params.objects, params.materials, receiver, v);
            if (count == 1)
                return light;
            if (!(light.pdf > 0))
                continue;
            let lit = bsdf.evaluate(light.direction);
            float3 arriving = light.radiance * (light.weight(lit.pdf / count) / light.pdf);
            float3 response = lit.diffuse * light.diffuse + lit.specular * light.specular;
            float worth = mean_of(path.throughput * response * arriving);
            irradiance += mean_of(arriving);
            if (worth > 0 && takes_second(u.w, total, worth))
            {
                chosen = light;
                chosen_worth = worth;
            }
            total += worth;
        }
        float bar = max(total, WORTHWHILE_RESPONSE * irradiance);
        if (!(u.w * bar < total))
            return {};
        chosen.radiance *= bar / (chosen_worth * count);
        return chosen;
    }
}
