using System.Reflection;

namespace DryadNet.Planner.Compilation;

/// <summary>Turns generated C# into a loaded assembly, through the caches that the whole process shares.</summary>
internal static class VertexCompiler
{
    private const int MaxLoadedAssemblies = 128;

    /// <summary>Has what most generated code has, so that compiling it runs most of what the compiler will need.</summary>
    private const string Rehearsal = """
        using System;
        namespace DryadNet.Generated;
        using DryadNet.Storage;
        using DryadNet.Vertex;

        internal sealed class Stage0 : StageProgram
        {
            private PartitionWriter<Cell<long>> output;
            protected override StepInfo[] Steps => [new("Step", true)];
            protected override IStageOutput Start() => output = Own(new PartitionWriter<Cell<long>>(this));
            protected override void RunPartition() => Drain(Open<Cell<long>>(0), source => Pipeline(source.Batch));

            private void Pipeline(ReadOnlySpan<Cell<long>> batch)
            {
                for (int i = 0; i < batch.Length; i++)
                {
                    ref readonly var row = ref batch[i];
                    if (!(row.Value > Capture<int>(0) && (decimal)row.Value != 1m)) continue;
                    ref Cell<long> next = ref output.Append();
                    next = row;
                }
            }
        }
        """;

    private static readonly CodeCache Cache = new(MaxLoadedAssemblies, DiskCodeCache.ForUser);

    /// <summary>How often Roslyn has compiled a query in this process.</summary>
    public static int Compilations => Cache.Compilations;

    /// <exception cref="DryadPlanException">The source does not compile.</exception>
    public static CompiledCode Compile(string source, IReadOnlyCollection<Assembly> references) => Cache.Get(source, references);

    /// <summary>
    /// Loads and exercises the compiler, unless this build of the program has run before, when its queries are likely to be on disk.
    /// </summary>
    /// <returns>Whether it did.</returns>
    public static bool WarmUp()
    {
        UInt128 program = CodeCache.Key(
            "The program has run.",
            [Assembly.GetEntryAssembly() ?? typeof(object).Assembly, .. CodeCache.Always]
        );
        if (DiskCodeCache.ForUser?.Read(program) is not null)
        {
            return false;
        }

        // First, since a program whose queries are all on disk may end before the rehearsal does.
        DiskCodeCache.ForUser?.Write(program, [1]);
        Rehearse();
        return true;
    }

    public static byte[] Rehearse() => RoslynCompiler.Compile(Rehearsal, CodeCache.Always);
}
