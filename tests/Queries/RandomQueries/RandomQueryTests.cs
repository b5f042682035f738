using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Tests.RandomQueries;

/// <summary>
/// Random queries in the context under test against the debug context, and in that against plain LINQ to Objects.
/// DRYADNET_RANDOM_SEED is the first query's seed and DRYADNET_RANDOM_QUERIES the number of queries.
/// </summary>
public sealed class RandomQueryTests
{
    private const int MaxFailures = 10;

    [Fact]
    public void RandomQueries_GiveWhatTheDebugContextGives() =>
        Compare(Contexts.Create, _ => DryadContext.Debug(), sizes: [0, 1, 8, 60, 900]);

    [Fact]
    public void RandomQueries_InTheDebugContext_GiveWhatLinqGives() => Compare(DryadContext.Debug, _ => null, sizes: [14]);

    [Fact]
    public void TheSteps_UseEveryOperator()
    {
        const BindingFlags all = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
        Type step = typeof(Step<,,>);
        IEnumerable<string> used = step.GetNestedTypes(all)
            .Concat([step, typeof(Sources)])
            .SelectMany(type => type.GetMethods(all | BindingFlags.DeclaredOnly))
            .SelectMany(Callees)
            .Where(callee => callee.DeclaringType == typeof(Queryable) || callee.DeclaringType == typeof(DryadQueryable))
            .Select(callee => callee.Name);
        IEnumerable<string> operators = typeof(Queryable)
            .GetMethods(BindingFlags.Public | BindingFlags.Static)
            .Concat(typeof(DryadQueryable).GetMethods().Where(method => method.ReturnType.IsAssignableTo(typeof(IQueryable))))
            .Select(method => method.Name);

        // A step builds the calls of the first two by name, and the others are about files.
        Assert.Equal(["Append", "Prepend", "WithErrors", "WithSource"], operators.Except(used).Order(StringComparer.Ordinal));

        static IEnumerable<MethodBase> Callees(MethodInfo method) =>
            Instruction
                .Decode(method)!
                .Where(instruction => instruction.IsCall)
                .Select(call =>
                    method.Module.ResolveMethod(call.Operand, method.DeclaringType!.GetGenericArguments(), method.GetGenericArguments())!
                );
    }

    [Fact]
    public void Shrinking_LeavesOnlyWhatTheDifferenceNeeds()
    {
        using var folder = new TempFolder();
        var recipe = new Recipe(Seed: 2, [("Reverse", 1), ("AsOrdered", 2), ("Materialize", 3)]);
        var trial = new Trial(recipe, new Input([1, 2, 3, 4, 5, 6], [7, 8], 3, 2), 5, Contexts.Tight);

        // A subject that loses its Reverse.
        Trial small = trial.Shrink(right =>
        {
            Trial wrong = right with
            {
                Recipe = right.Recipe with { Steps = right.Recipe.Steps.RemoveAll(step => step.Name == "Reverse") },
            };
            return wrong.Run(DryadContext.Debug, folder).Difference(right.Run(_ => null, folder)) is not null;
        });
        Assert.Equal(("Reverse", 2, 0, 1), (small.Recipe.ToString(), small.Input.Main.Length, small.Input.Other.Length, small.Partitions));
    }

    private static void Compare(Func<DryadOptions, DryadContext?> subject, Func<DryadOptions, DryadContext?> oracle, int[] sizes)
    {
        using var folder = new TempFolder();
        var comparison = new Comparison(subject, oracle, folder);
        string[] failures = [.. Seeds.Chosen(otherwise: 40).Select(FirstFailure).OfType<string>().Take(MaxFailures)];
        Assert.True(failures.Length == 0, string.Join("\n\n", failures));

        // The rules are on or off for all the sizes, so that most of them share their code.
        string? FirstFailure(int seed)
        {
            var random = new Random(seed);
            Trial? failure = sizes
                .Select(size => new Trial(Recipe.Random(seed), Input.Random(random, size), 1, new DryadOptions()))
                .Select(trial => trial.WithRandomSetting(random, disableRules: seed % 3 == 0))
                .FirstOrDefault(comparison.Differs);
            return failure is null ? null : $"Seed {seed}: {comparison.Report(failure)}";
        }
    }
}
