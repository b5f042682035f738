using System.Reflection;
using System.Runtime.Loader;
using DryadNet.Compiler;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.CSharp;

namespace DryadNet.Planner.Tests;

/// <summary>Which changes to a program let it keep the code that an earlier build left on disk.</summary>
public sealed class RebuildTests : IDisposable
{
    private const string Program = """
        enum Level { Low = 1, High = 2 }
        class Base { public int Bonus => 100; }
        class Item : Base { public int Price = 10; public Level Level => Level.High; }
        static class Rules { const int Fee = 1000; static long Scale(long value, int by = 1) => value * by; }
        class Unused { }
        """;

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("value * by", "value * by * 2", 2224, 0)]
    [InlineData("class Unused { }", "class Unused { int Field; } class Added { }", 1112, 0)]
    [InlineData("const int Fee", "static void Added() { } const int Fee", 1112, 0)]
    [InlineData("Fee = 1000", "Fee = 2000", 2112, 1)]
    [InlineData("by = 1", "by = 3", 3336, 1)]
    [InlineData("const int Fee", "static long Scale(int value) => -value; const int Fee", -1112, 1)]
    [InlineData("Price = 10;", "Price => 20;", 1122, 1)]
    [InlineData("public int Bonus => 100;", "public short Bonus = 200;", 1212, 1)]
    [InlineData("enum Level {", "enum Level : byte {", 1112, 1)]
    public void Rebuild_CompilesAgain_OnlyIfADeclarationThatTheCodeUsesHasChanged(
        string before,
        string after,
        long answer,
        int compilations
    )
    {
        Assert.Equal((1112, 1), Run(Program));
        Assert.Equal((answer, compilations), Run(Program.Replace(before, after)));
    }

    private (long Answer, int Compilations) Run(string program)
    {
        object bound = PrivateRoslyn.Bind(
            "Shop",
            "",
            [MetadataReferences.Of(typeof(object).Assembly, opened: false)],
            [
                [],
            ]
        );
        byte[] image = PrivateRoslyn.Emit(bound, program, Identifiers.EscapeMark, Identifiers.Unescape, []);
        Assembly shop = new AssemblyLoadContext("build").LoadFromStream(new MemoryStream(image));
        var names = new TypeNames();
        (string rules, string item) = (names.Of(shop.GetType("Rules")), names.Of(shop.GetType("Item")));
        string body = $$"""
            public static class Entry
            {
                public static long Run() => Of(new {{item}}());
                static long Of({{item}} item) => {{rules}}.Scale(item.Price + item.Bonus + (int)item.Level + {{rules}}.Fee);
            }
            """;
        var cache = new CodeCache(1, new DiskCodeCache(_folder.Path));
        Type entry = cache.Get(names.Prologue() + body, names.Assemblies).Assembly.GetType("DryadNet.Generated.Entry");
        return ((long)entry.GetMethod("Run").Invoke(null, null), cache.Compilations);
    }
}
