using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Execution;
using DryadNet.Planner.Compilation;

namespace DryadNet.Engine;

/// <summary>
/// A short job spends most of its time on one core, loading and compiling to machine code. This has another core do ahead of time what
/// the job is sure to need. Whatever fails here fails again where it is needed, and is reported there.
/// </summary>
internal static class WarmUp
{
    private const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

    /// <summary>The methods of operators that every row passes through.</summary>
    private static readonly string[] HotMethods = ["Process", "ProbeUnique", "Pair", "Insert", "Finish", "Empty", "Emit", "Sort"];

    private static readonly ConditionalWeakTable<Assembly, object> Prepared = [];
    private static readonly Lazy<bool> LoadedCompiler = new(VertexCompiler.WarmUp);
    private static int s_askedForCompiler;
    private static int s_rehearsed;

    public static bool Helps(IJobBackend backend) => backend is { IsDistributed: false, Slots: > 1 } && Environment.ProcessorCount > 1;

    /// <summary>The program has yet to describe its sources, and the planner to list and measure them.</summary>
    public static void Compiler()
    {
        if (Environment.ProcessorCount > 1 && Interlocked.Exchange(ref s_askedForCompiler, 1) == 0)
        {
            InBackground(() => _ = LoadedCompiler.Value);
        }
    }

    /// <summary>For each source that the program names. The first tells what kind of query is coming.</summary>
    public static void Engine(bool readsParquet)
    {
        if (Interlocked.Exchange(ref s_rehearsed, 1) == 0)
        {
            InBackground(() =>
            {
                // If there is only one other core, the compiler needs it more.
                if (Environment.ProcessorCount > 2 || !LoadedCompiler.Value)
                {
                    Rehearsal.Run(readsParquet);
                }
            });
        }
    }

    /// <summary>The job starts at the first stage, so this starts at the last.</summary>
    public static void Code(Assembly generated)
    {
        if (Prepared.TryAdd(generated, Prepared))
        {
            InBackground(() =>
            {
                foreach (
                    Type stage in Enumerable.Reverse(generated.GetTypes()).Where(type => type.IsSubclassOf(typeof(Vertex.StageProgram)))
                )
                {
                    Prepare(stage, _ => true);
                    foreach (
                        FieldInfo field in stage
                            .GetFields(Declared)
                            .Where(field => field.FieldType.Assembly == typeof(Vertex.StageProgram).Assembly)
                    )
                    {
                        Prepare(field.FieldType, name => Array.IndexOf(HotMethods, name) >= 0);
                    }
                }
            });
        }
    }

    private static void Prepare(Type type, Predicate<string> isWanted)
    {
        RuntimeTypeHandle[] arguments = Array.ConvertAll(type.GenericTypeArguments, argument => argument.TypeHandle);
        foreach (
            MethodInfo method in type.GetMethods(Declared)
                .Where(method => method is { IsAbstract: false, IsGenericMethod: false } && isWanted(method.Name))
        )
        {
            RuntimeHelpers.PrepareMethod(method.MethodHandle, arguments);
        }
    }

    private static void InBackground(Action work) =>
        _ = Task
            .Factory.StartNew(work, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default)
            .ContinueWith(task => task.Exception, CancellationToken.None, TaskContinuationOptions.OnlyOnFaulted, TaskScheduler.Default);
}
