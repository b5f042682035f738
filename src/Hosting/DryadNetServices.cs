using DryadNet;
using DryadNet.Hosting;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection.Extensions;
using Microsoft.Extensions.Diagnostics.HealthChecks;
using Microsoft.Extensions.Logging;

namespace Microsoft.Extensions.DependencyInjection;

/// <summary>Adds DryadNet to a host, such as that of ASP.NET Core.</summary>
public static class DryadNetServices
{
    /// <summary>
    /// Adds one <see cref="DryadContext"/>, which all requests share. It takes its target and its <see cref="DryadOptions"/> from the
    /// configuration's section "DryadNet", logs through the host, and is disposed once the host has stopped.
    /// </summary>
    public static IServiceCollection AddDryadNet(this IServiceCollection services)
    {
        ArgumentNullException.ThrowIfNull(services);
        services.TryAddSingleton<ContextSettings>();
        services.TryAddSingleton(provider => provider.GetRequiredService<ContextSettings>().Open());
        services.TryAddSingleton(provider => new WorkerServices(
            [.. provider.GetServices<WorkerRegistration>().Select(registration => registration.Register)],
            provider.GetService<ILoggerFactory>()
        ));
        return services.AddHostedService<ContextLifetime>();
    }

    /// <summary>Adds the context, with its settings from this section instead of "DryadNet".</summary>
    public static IServiceCollection AddDryadNet(this IServiceCollection services, IConfiguration section)
    {
        ArgumentNullException.ThrowIfNull(section);
        return services.AddDryadNet().AddSingleton(new SettingsSection(section));
    }

    /// <summary>Adds the context, and changes the options that the configuration gave. The changes of several calls apply in order.</summary>
    public static IServiceCollection AddDryadNet(this IServiceCollection services, Func<DryadOptions, DryadOptions> configure)
    {
        ArgumentNullException.ThrowIfNull(configure);
        return services.AddDryadNet().AddSingleton(new OptionsChange(configure));
    }

    /// <summary>Adds the context, and registers services that lambdas get through <see cref="WorkerServices"/>.</summary>
    /// <param name="services">The host's services.</param>
    /// <param name="register">Runs once in each process that needs a service. It travels there like a lambda, with what it captures.</param>
    public static IServiceCollection AddDryadNetWorkerServices(this IServiceCollection services, Action<IServiceCollection> register)
    {
        ArgumentNullException.ThrowIfNull(register);
        return services.AddDryadNet().AddSingleton(new WorkerRegistration(register));
    }

    /// <summary>Adds the check "dryadnet". It is unhealthy while the cluster's head is out of reach, and degraded while it has no worker.</summary>
    public static IHealthChecksBuilder AddDryadNet(this IHealthChecksBuilder checks)
    {
        ArgumentNullException.ThrowIfNull(checks);
        checks.Services.AddDryadNet();
        return checks.Add(new HealthCheckRegistration("dryadnet", provider => new ContextHealth(provider), null, null));
    }
}
