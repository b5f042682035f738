using System.Collections.Concurrent;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.Loader;

namespace DryadNet.Vertex.Tests;

/// <summary>The files in Sources, compiled by the SDK's C#, Visual Basic and F# compilers, with and without optimization.</summary>
internal static class SampleAssemblies
{
    private static readonly ConcurrentDictionary<(string, bool), Lazy<byte[]>> Images = [];
    private static readonly ConcurrentDictionary<(string, bool), Lazy<Assembly>> Loaded = [];

    public static TheoryData<string, bool> All =>
        new()
        {
            { "cs", false },
            { "cs", true },
            { "vb", false },
            { "vb", true },
            { "fs", false },
            { "fs", true },
        };

    private static string FSharpCore => Path.Combine(Setting("SdkFolder"), "FSharp", "FSharp.Core.dll");

    public static byte[] Image(string language, bool optimize) =>
        Images.GetOrAdd((language, optimize), _ => new(() => Compile(language, optimize))).Value;

    /// <summary>All have the same name, each in a load context of its own.</summary>
    public static Assembly Load(string language, bool optimize) =>
        Loaded
            .GetOrAdd(
                (language, optimize),
                _ =>
                    new(() =>
                    {
                        AssemblyLoadContext.Default.LoadFromAssemblyPath(FSharpCore);
                        return new AssemblyLoadContext(language).LoadFromStream(new MemoryStream(Image(language, optimize)));
                    })
            )
            .Value;

    public static object Call(this Assembly samples, string function, params object[] arguments) =>
        samples.GetType("Samples.Values").GetMethod(function).Invoke(null, arguments);

    private static string Setting(string key) =>
        typeof(SampleAssemblies).Assembly.GetCustomAttributes<AssemblyMetadataAttribute>().Single(setting => setting.Key == key).Value;

    private static byte[] Compile(string language, bool optimize)
    {
        using var folder = new TempFolder();
        string output = Path.Combine(folder.Path, "Samples.dll");
        string[] own = language switch
        {
            "cs" => ["Roslyn/bincore/csc.dll", "-nostdlib", $"-out:{output}"],
            "vb" => ["Roslyn/bincore/vbc.dll", "-nostdlib", "-nosdkpath", "-vbruntime-", "-define:_MYTYPE=\"Empty\"", $"-out:{output}"],
            _ => ["FSharp/fsc.dll", "--noframework", "--targetprofile:netcore", "--nocopyfsharpcore", $"-r:{FSharpCore}", $"-o:{output}"],
        };
        string dashes = language == "fs" ? "--" : "-";
        string[] arguments =
        [
            Path.Combine(Setting("SdkFolder"), own[0]),
            .. own[1..],
            $"{dashes}target:library",
            $"{dashes}optimize{(optimize ? '+' : '-')}",
            .. optimize ? [] : new[] { $"{dashes}debug:portable" },
            .. Directory.GetFiles(Setting("ReferenceFolder"), "*.dll").Select(reference => $"-r:{reference}"),
            Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Vertex", "Reflection", "Sources", $"Samples.{language}"),
        ];
        Processes.Succeed(new ProcessStartInfo("dotnet", arguments));
        return File.ReadAllBytes(output);
    }
}
