using System.Reflection;
using System.Reflection.Emit;
using System.Text.RegularExpressions;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Refuses a job that asks whether a file exists and names one of the client's by a relative path. Opening such a file fails on a worker,
/// but asking would just give another answer. The names are sought among the strings that the code has.
/// </summary>
internal static partial class TestedFiles
{
    private const int MostRows = 100;
    private const int LongestName = 255;

    public static void Check(JobCode code, IEnumerable<LambdaFlow> lambdas, Reach reach, IReadOnlyList<string> extraFiles)
    {
        if (reach.Methods.Any(IsTest))
        {
            CheckNames(code, lambdas, reach, extraFiles);
        }
    }

    private static bool IsTest(MethodBase method) =>
        method.Name is "Exists" or "get_Exists" && method.DeclaringType!.Namespace == "System.IO";

    private static void CheckNames(JobCode code, IEnumerable<LambdaFlow> lambdas, Reach reach, IReadOnlyList<string> extraFiles)
    {
        List<Expression> nodes = [];
        code.Trees.ForEach(entry =>
            entry.Tree.Replace(node =>
            {
                nodes.Add(node);
                return null;
            })
        );

        // What initializers alone call is left out, since workers are given the values that the client's made.
        HashSet<MethodBase> ofInitializers = Called(reach.Methods.Where(method => method is ConstructorInfo { IsStatic: true }));
        HashSet<MethodBase> run = Called(reach.Methods.Except(ofInitializers).Concat(nodes.Select(MethodOf).OfType<MethodBase>()));
        if (run.FirstOrDefault(IsTest) is not { } test)
        {
            return;
        }

        IEnumerable<object?> values = lambdas
            .SelectMany(lambda => lambda.Result.From)
            .Concat(reach.Statics.Select(field => new Place(field)))
            .SelectMany(place => place.Values())
            .Concat(
                code.Collections.Where(rows => rows.Element == typeof(string)).SelectMany(rows => rows.Items.Cast<object?>().Take(MostRows))
            )
            .Concat(nodes.Select(node => (node as CapturedValue)?.Value));
        string[] names =
        [
            .. run.Select(Literals)
                .Append([.. nodes.Select(node => (node as ConstantExpression)?.Value).OfType<string>()])
                .SelectMany(Patterns)
                .Concat(values.OfType<string>())
                .Where(name => name.Length <= LongestName && !name.Contains('\0') && name.Any(char.IsLetterOrDigit))
                .Distinct(),
        ];
        string[] bases = [.. names.Where(name => Path.IsPathRooted(name) && Directory.Exists(name))];
        string[] homes = run.Any(method => method.Name == "get_BaseDirectory" && !method.IsOwn())
            ? [Environment.CurrentDirectory, AppContext.BaseDirectory]
            : [Environment.CurrentDirectory];
        string[] sent = [.. extraFiles.Select(Path.GetFullPath)];
        foreach (string name in names.Where(name => !Path.IsPathRooted(name) && !bases.Any(folder => Matches(folder, name).Any())))
        {
            string[] found = [.. homes.SelectMany(home => Matches(home, name)).Where(path => Path.GetExtension(path) != ".dll")];
            if (found.Length > 0 && !found.Any(path => sent.Any(extra => IsWithin(path, extra) || IsWithin(extra, path))))
            {
                throw new DryadPlanException(
                    $"The query's code calls {LibraryMethods.Name(test)} and names '{name}' by a relative path, but workers run in a folder of "
                        + $"their own, which lacks '{found[0]}'. List it in DryadOptions.ExtraFiles, or give a full path that all machines share."
                );
            }
        }
    }

    private static MethodBase? MethodOf(Expression node) =>
        (node as MethodCallExpression)?.Method ?? ((node as MemberExpression)?.Member as PropertyInfo)?.GetMethod;

    /// <summary>The methods and all that they call. A lambda that one of them makes may run at any time, so it is not among them.</summary>
    private static HashSet<MethodBase> Called(IEnumerable<MethodBase> roots)
    {
        HashSet<MethodBase> all = [.. roots];
        for (Queue<MethodBase> pending = new(all); pending.TryDequeue(out MethodBase? method);)
        {
            foreach (MethodBase called in MethodUses.Of(method).Calls.Where(called => !called.Name.Contains(">b__") && all.Add(called)))
            {
                pending.Enqueue(called);
            }
        }

        return all;
    }

    private static string[] Literals(MethodBase method) =>
        [
            .. (MethodUses.Of(method).Body ?? [])
                .Where(step => step.Instruction.Code == OpCodes.Ldstr)
                .Select(step => method.Module.ResolveString(step.Instruction.Operand)),
        ];

    /// <summary>The literals, with a star where a value goes, as in "part{0}.txt", or between "part" and ".txt".</summary>
    private static IEnumerable<string> Patterns(string[] literals) =>
        literals
            .Where(literal => !literal.Contains('*'))
            .Select(literal => Hole().Replace(literal, "*"))
            .Concat(
                literals.Zip(literals.Skip(1)).Where(pair => pair.Second.StartsWith('.')).Select(pair => $"{pair.First}*{pair.Second}")
            );

    private static IEnumerable<string> Matches(string home, string name)
    {
        string path = Path.GetFullPath(name, home);
        return Path.Exists(path) ? [path]
            : Path.GetFileName(path) is var last
            && last.Contains('*')
            && Path.GetDirectoryName(path) is { } folder
            && Directory.Exists(folder)
                ? Directory.EnumerateFileSystemEntries(folder, last, new EnumerationOptions())
            : [];
    }

    private static bool IsWithin(string path, string folder) =>
        Path.GetRelativePath(folder, path).Split(Path.DirectorySeparatorChar)[0] != "..";

    [GeneratedRegex(@"\{\d[^}]*\}")]
    private static partial Regex Hole();
}
