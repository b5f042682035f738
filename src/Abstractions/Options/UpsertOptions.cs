using System.Linq.Expressions;

namespace DryadNet;

/// <summary>How an upsert matches elements with the rows of a table, and which of them change or delete a row.</summary>
/// <param name="Keys">The members that together identify a row.</param>
public sealed record UpsertOptions<T>(params IReadOnlyList<string> Keys)
{
    /// <summary>An element for which this holds deletes the row with its keys.</summary>
    public Expression<Func<T, bool>>? DeleteWhen { get; init; }

    /// <summary>
    /// A member, such as a version or a time. An element changes a row only if its value is not below the row's. Of several elements
    /// with one key, the last of those with the greatest value counts. Null is below every value.
    /// </summary>
    public string? NewerBy { get; init; }

    /// <summary>Throws <see cref="ArgumentException"/> for options that make sense for no table.</summary>
    internal static UpsertOptions<T> Checked(UpsertOptions<T> upsert)
    {
        ArgumentNullException.ThrowIfNull(upsert);
        string? problem = upsert switch
        {
            { Keys: null or { Count: 0 } } => "An upsert needs at least one key. Name the members that identify a row.",
            _ when upsert.Keys.Any(string.IsNullOrEmpty) => "A key of an upsert must be the name of a member.",
            _ when upsert.Keys.Distinct().Count() < upsert.Keys.Count => "The upsert names one key twice.",
            { NewerBy: { } newer } when upsert.Keys.Contains(newer) =>
                $"NewerBy names '{newer}', which is a key, and so is equal in an element and its row. Name a version or a time.",
            _ => null,
        };
        return problem is null ? upsert with { Keys = [.. upsert.Keys!] } : throw new ArgumentException(problem, nameof(upsert));
    }

    /// <summary>The members that <see cref="DeleteWhen"/> reads. One that only marks deletions needs no column in the table.</summary>
    internal string[] Flags()
    {
        var read = new MembersRead();
        read.Visit(DeleteWhen);
        return [.. read.Names];
    }

    private sealed class MembersRead : ExpressionVisitor
    {
        public HashSet<string> Names { get; } = [];

        protected override Expression VisitMember(MemberExpression node)
        {
            Names.UnionWith(node.Expression is ParameterExpression ? [node.Member.Name] : []);
            return base.VisitMember(node);
        }
    }
}
