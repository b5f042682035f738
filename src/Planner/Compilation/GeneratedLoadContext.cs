using System.Reflection;
using System.Runtime.Loader;

namespace DryadNet.Planner.Compilation;

/// <summary>Holds one generated assembly, and binds it to the very assemblies that it was compiled against.</summary>
internal sealed class GeneratedLoadContext(IReadOnlyList<Assembly> references)
    : AssemblyLoadContext(TypeNames.AssemblyName, isCollectible: !KeepsLoaded || references.Any(assembly => assembly.IsCollectible))
{
    /// <summary>
    /// The runtime optimizes collectible code fully before its first call. Code that stays loaded is tiered, and so starts sooner.
    /// </summary>
    public const string KeepLoadedSwitch = "DryadNet.KeepCodeLoaded";

    private static bool KeepsLoaded => AppContext.TryGetSwitch(KeepLoadedSwitch, out bool isOn) && isOn;

    public Assembly Load(byte[] image) => LoadFromStream(new MemoryStream(image, writable: false));

    protected override Assembly? Load(AssemblyName assemblyName)
    {
        if (references.FirstOrDefault(a => AssemblyAliases.NameOf(a) == assemblyName.Name) is { } named)
        {
            return named;
        }

        // A type that only appears in a signature comes from wherever the signature's assembly gets it.
        Assembly? user = references.FirstOrDefault(a =>
            GetLoadContext(a) != Default && Array.Exists(a.GetReferencedAssemblies(), r => r.Name == assemblyName.Name)
        );
        return user is null ? null : GetLoadContext(user)!.LoadFromAssemblyName(assemblyName);
    }
}
