using System.Diagnostics;
using System.Reflection;
using DryadNet.Planner.Compilation;

namespace DryadNet.Bench;

/// <summary>
/// Records which methods typical queries need, as the profiles of packaging/Profiles. Of Roslyn only those are precompiled. For the
/// engine they add the generic instantiations that crossgen2 cannot foresee, such as those behind LINQ's virtual methods.
/// </summary>
internal static class ProfileCommand
{
    public const string Command = "profile";

    // A method goes to the last of these that it mentions. One that mentions only the framework goes to the first.
    private static readonly string[] Roslyn = ["Microsoft.CodeAnalysis", "Microsoft.CodeAnalysis.CSharp", "DryadNet.Roslyn"];
    private static readonly string[] Engine =
    [
        "DryadNet.Abstractions",
        "DryadNet.Vertex",
        "DryadNet.Storage",
        "DryadNet.Planner",
        "DryadNet.JobManager",
        "DryadNet.Coordination",
        "DryadNet.Execution",
        "DryadNet",
    ];

    // As in packaging/ReadyToRun.targets. crossgen2 fails on a type from any other assembly of the framework.
    private static readonly string[] SharedGenerics =
    [
        "System.Private.CoreLib",
        "System.Collections",
        "System.Collections.Concurrent",
        "System.Collections.Immutable",
        "System.Linq",
        "System.Reflection.Metadata",
    ];

    public static int Run(string[] arguments)
    {
        if (arguments is [string data, string folder, "roslyn" or "engine"])
        {
            Record(data, folder, arguments[2] == "roslyn" ? Roslyn : Engine);
            return 0;
        }

        if (arguments.Length != 2)
        {
            Console.Error.WriteLine("usage: profile ANALYTICS_DATA packaging/Profiles");
            return 2;
        }

        // The first process fills the cache, so the second shows what the engine needs without the compiler.
        using var cache = new FreshCache();
        foreach (string part in (string[])["roslyn", "engine"])
        {
            ProcessStartInfo start = cache.Start(Environment.ProcessPath!, [Command, .. arguments, part]);
            start.Environment["DOTNET_ReadyToRun_ExcludeList"] = string.Join(';', [.. Roslyn, .. Engine]);
            Console.Write(FreshCache.Output(start));
        }

        return 0;
    }

    private static void Record(string data, string folder, string[] owners)
    {
        // The recorded handles of unloaded code would dangle.
        AppContext.SetSwitch(GeneratedLoadContext.KeepLoadedSwitch, true);
        using var recorder = new ProfileRecorder();
        TypicalQueries.Run(data);
        foreach (IGrouping<string?, MethodBase> methods in recorder.Stop().GroupBy(method => OwnerOf(method, owners)))
        {
            // All of the engine's other methods are precompiled anyway.
            MethodBase[] wanted = [.. methods.Where(method => owners == Roslyn || IsInstantiation(method))];
            if (methods.Key is { } owner)
            {
                MibcFile.Write(folder, owner, wanted);
                Console.WriteLine($"{owner}: {wanted.Length} methods");
            }
        }
    }

    private static bool IsInstantiation(MethodBase method) => method.IsGenericMethod || method.DeclaringType?.IsGenericType == true;

    /// <summary>Null for a method that mentions a type of the program, of generated code or of another library.</summary>
    private static string? OwnerOf(MethodBase method, string[] owners)
    {
        if (method.DeclaringType is not { } declaring)
        {
            return null;
        }

        int[] ranks =
        [
            .. Mentions([declaring, .. method.IsGenericMethod ? method.GetGenericArguments() : []])
                .Select(assembly => assembly.GetName().Name!)
                .Except(SharedGenerics)
                .Select(name => Array.IndexOf(owners, name)),
        ];
        return ranks.Contains(-1) || (ranks.Length == 0 && !IsInstantiation(method)) ? null : owners[ranks.DefaultIfEmpty().Max()];
    }

    private static IEnumerable<Assembly> Mentions(Type[] types) =>
        types.SelectMany(type =>
            type.HasElementType ? Mentions([type.GetElementType()!]) : Mentions(type.GenericTypeArguments).Append(type.Assembly)
        );
}
