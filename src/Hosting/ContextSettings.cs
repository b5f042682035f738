using System.Reflection;
using System.Security.Cryptography.X509Certificates;
using DryadNet.Execution;
using DryadNet.Protocol;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

namespace DryadNet.Hosting;

internal sealed record SettingsSection(IConfiguration Section);

internal sealed record OptionsChange(Func<DryadOptions, DryadOptions> Apply);

/// <summary>The target and the options of a host's context, from its configuration and its code. Making it checks them.</summary>
internal sealed class ContextSettings
{
    private const string TargetKey = "Target";
    private const string CertificateKey = nameof(DryadOptions.Certificate);

    private readonly string? _target;
    private readonly DryadOptions _options;

    public ContextSettings(IServiceProvider provider)
    {
        IConfiguration? section =
            provider.GetService<SettingsSection>()?.Section ?? provider.GetService<IConfiguration>()?.GetSection("DryadNet");
        _target = section?[TargetKey] is { Length: > 0 } target ? target : null;

        // The console of a service belongs to its logger.
        var options = new DryadOptions { LoggerFactory = provider.GetService<ILoggerFactory>(), ShowProgress = false };
        options = section is null ? options : Read(section, options);
        _options = OptionChecks.Validate(provider.GetServices<OptionsChange>().Aggregate(options, (sofar, change) => change.Apply(sofar)));
    }

    public bool IsCluster =>
        (_target ?? Environment.GetEnvironmentVariable(ClusterVariables.Target))?.Contains("://", StringComparison.Ordinal) == true;

    public DryadContext Open() => DryadContext.Create(_target, _options);

    private static DryadOptions Read(IConfiguration section, DryadOptions options)
    {
        string[] known =
        [
            TargetKey,
            .. typeof(DryadOptions)
                .GetProperties(BindingFlags.Public | BindingFlags.Instance)
                .Select(property => property.Name)
                .Except([nameof(DryadOptions.LoggerFactory), nameof(DryadOptions.Progress)]),
        ];
        if (section.GetChildren().FirstOrDefault(child => !known.Contains(child.Key, StringComparer.OrdinalIgnoreCase)) is { } unknown)
        {
            throw new DryadException(
                $"The configuration has '{unknown.Path}', which is not a setting of DryadNet. The settings are {string.Join(", ", known)}."
            );
        }

        // These two are not what the binder would take them for: one is no option, and the other is the path of a file.
        IEnumerable<KeyValuePair<string, string?>> bindable = section
            .AsEnumerable(makePathsRelative: true)
            .Where(entry => !((string[])[TargetKey, CertificateKey]).Contains(entry.Key, StringComparer.OrdinalIgnoreCase));
        try
        {
            new ConfigurationBuilder()
                .AddInMemoryCollection(bindable)
                .Build()
                .Bind(options, binder => binder.ErrorOnUnknownConfiguration = true);
            return section[CertificateKey] is { Length: > 0 } path
                ? options with
                {
                    Certificate = X509Certificate2.CreateFromPem(File.ReadAllText(path)),
                }
                : options;
        }
        catch (Exception error)
            when (error is InvalidOperationException or IOException or System.Security.Cryptography.CryptographicException)
        {
            throw new DryadException(
                $"DryadNet's section of the configuration cannot be read. {error.Message} {error.InnerException?.Message}",
                error
            );
        }
    }
}
