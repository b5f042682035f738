using System.Collections;
using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>What the translator notes of a job's code for its <see cref="JobAnalysis"/>.</summary>
internal sealed class JobCode
{
    private readonly Dictionary<Expression, List<Place>> _variables = new(ReferenceEqualityComparer.Instance);

    /// <summary>Each lambda with its captured values in place, beside the operator that it belongs to.</summary>
    public List<(Expression Operator, string Origin, Expression Tree)> Trees { get; } = [];

    /// <summary>The statics that lambdas name, whose objects are shared instances.</summary>
    public List<FieldInfo> NamedInstances { get; } = [];

    /// <summary>The program's collections that the job reads, whose objects the program still holds.</summary>
    public List<(IEnumerable Items, Type Element)> Collections { get; } = [];

    /// <summary>The operators that LINQ finishes before they give their first element.</summary>
    public HashSet<Expression> Buffering { get; } = new(ReferenceEqualityComparer.Instance);

    /// <summary>The operators at the end of a query, back to one that buffers.</summary>
    public IEnumerable<Expression> LazyOperators(Expression query)
    {
        for (; query is MethodCallExpression { Arguments: [var input, ..] } && !Buffering.Contains(query); query = input)
        {
            yield return query;
        }
    }

    /// <summary>The variables and fields that an operator's lambdas name.</summary>
    public IEnumerable<Place> VariablesOf(Expression call) => _variables.GetValueOrDefault(call) ?? [];

    public Expression NoteVariables(Expression call, Expression argument)
    {
        List<Place> variables = _variables.GetValueOrDefault(call) ?? (_variables[call] = []);
        HashSet<MemberInfo> written = [];
        argument.Replace(node =>
        {
            written.UnionWith(node.ByReference().Select(given => given.Argument).OfType<MemberExpression>().Select(given => given.Member));
            if (node is MemberExpression && PlaceOf(node) is { } place)
            {
                variables.Add(place);
                if (place is { Parent: null, Root: FieldInfo field } && JobStatics.TryRead(field, out object? held) && IsInstance(held))
                {
                    SharedInstances.Share(held!);
                    NamedInstances.Add(field);
                }
            }

            return null;
        });
        variables.RemoveAll(place => written.Contains(place.Field ?? place.Root));
        return argument;
    }

    /// <summary>Other code that the job runs.</summary>
    public Expression Note(Expression tree, string origin)
    {
        Trees.Add((tree, origin, tree));
        return tree;
    }

    private static Place? PlaceOf(Expression? node) =>
        node switch
        {
            ConstantExpression { Value: { } owner } => new Place(new CapturedValue(owner, node.Type, "this")),
            MemberExpression member when member.Member.IsOwn() && Members.FieldOf(member.Member) is { } field => field.IsStatic
                ? new Place(field)
                : PlaceOf(member.Expression)?.Then(field),
            _ => null,
        };

    private static bool IsInstance(object? value) =>
        value is not null && SharedInstances.CanBe(value) && (value.GetType().IsOwn() || value.GetType() == typeof(object));
}
