using System.Reflection;
using DryadNet.Planner;
using DryadNet.Vertex;

namespace DryadNet.Tests.Plans;

/// <summary>Each step of the planner is a namespace that uses only those before it.</summary>
public sealed class PlannerLayerTests
{
    private const BindingFlags All =
        BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

    private static readonly Assembly Planner = typeof(QueryPlanner).Assembly;

    private static readonly string[] Steps =
    [
        "Expressions",
        "Analysis",
        "Plan",
        "Logical",
        "Translation",
        "Statistics",
        "Rules",
        "JoinOrder",
        "Physical",
        "Stages",
        "CSharp",
        "CodeGen",
        "Compilation",
        "Planner",
    ];

    private static readonly (Type User, Type Used)[] Uses =
    [
        .. Planner
            .GetTypes()
            .Where(IsPlanners)
            .SelectMany(type => Named(type).SelectMany(Parts).Where(IsPlanners).Distinct().Select(used => (type, used))),
    ];

    [Fact]
    public void EveryNamespace_IsAStepThatUsesAnother() =>
        Assert.Equal(
            Steps[1..].Order(),
            Uses.Where(use => StepOf(use.User) != StepOf(use.Used)).Select(use => StepOf(use.User)).Distinct().Order()
        );

    [Fact]
    public void NoStep_UsesALaterOne() =>
        Assert.DoesNotContain(Uses, use => Array.IndexOf(Steps, StepOf(use.Used)) > Array.IndexOf(Steps, StepOf(use.User)));

    [Fact]
    public void OnlyThePlannerItself_CallsTheTranslator() =>
        Assert.DoesNotContain(Uses, use => StepOf(use.Used) == "Translation" && StepOf(use.User) is not ("Translation" or "Planner"));

    private static bool IsPlanners(Type type) =>
        type.Assembly == Planner && type.Namespace?.StartsWith("DryadNet.Planner", StringComparison.Ordinal) == true;

    private static string StepOf(Type type) => type.Namespace.Split('.')[^1];

    private static IEnumerable<Type> Parts(Type type) =>
        type is null or { IsGenericParameter: true } ? []
        : type.HasElementType ? Parts(type.GetElementType())
        : type.GenericTypeArguments.SelectMany(Parts).Append(type);

    /// <summary>The types in a type's fields, signatures and code.</summary>
    private static IEnumerable<Type> Named(Type type) =>
        [
            type.BaseType,
            .. type.GetFields(All).Select(field => field.FieldType),
            .. type.GetMethods(All).Select(method => method.ReturnType),
            .. type.GetMethods(All)
                .Concat<MethodBase>(type.GetConstructors(All))
                .SelectMany(method =>
                    (Instruction.Decode(method) ?? [])
                        .Where(instruction => instruction.NamesMember)
                        .Select(instruction =>
                            type.Module.ResolveMember(
                                instruction.Operand,
                                type.GetGenericArguments(),
                                method.IsGenericMethod ? method.GetGenericArguments() : null
                            )
                        )
                        .Select(member => member as Type ?? member.DeclaringType)
                        .Concat(method.GetParameters().Select(parameter => parameter.ParameterType))
                ),
        ];
}
