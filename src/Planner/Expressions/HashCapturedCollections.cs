using System.Collections;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// Turns a search of a captured collection into a hash lookup, whose values a source can skip by.
/// <code>
/// query:   sales.Where(s => shops.Contains(s.Shop)), or shops.Any(shop => shop == s.Shop)
/// before:  read every row group, and go through the list for each row
/// after:   read where Shop in 40 values, and filter by a <see cref="ValueSet{T}"/>
/// </code>
/// A predicate that asks for more than an equality, or an operator that gives an element, is applied to the elements with the row's key.
/// </summary>
internal sealed class HashCapturedCollections : CodeVisitor
{
    private static readonly HashSet<string> Searches =
    [
        "Any",
        "All",
        "Where",
        "Count",
        "LongCount",
        "First",
        "FirstOrDefault",
        "Last",
        "LastOrDefault",
        "Single",
        "SingleOrDefault",
    ];

    private readonly HashSet<CapturedValue> _written;

    private HashCapturedCollections(LambdaExpression lambda) => _written = OutVariables.In(lambda);

    public static LambdaExpression Apply(LambdaExpression lambda) =>
        lambda.Contains(node => node is CapturedValue { Value: IEnumerable and not string } or NewArrayExpression)
            ? (LambdaExpression)new HashCapturedCollections(lambda).Visit(lambda)
            : lambda;

    /// <summary>Whether it asks if a set has a value or text.</summary>
    public static bool IsLookup(Expression condition, out ValueSet set, out Expression value)
    {
        (set, value) = condition is MethodCallExpression { Object: CapturedValue { Value: ValueSet values }, Arguments: [var sought] }
            ? (values, sought)
            : (null!, null!);
        return set is not null;
    }

    protected override Expression VisitMember(MemberExpression node) =>
        (node is { Member.Name: "Count" or "Length", Expression: { } source } ? Size(source, count => count, node) : null)
        ?? base.VisitMember(node);

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        node = (MethodCallExpression)base.VisitMethodCall(node);
        Expression[] operands = [.. node.Arguments.Prepend(node.Object).OfType<Expression>()];
        Type owner = node.Method.DeclaringType!;
        if (
            !owner.IsFramework()
            || owner == typeof(Queryable)
            || (_written.Count > 0 && node.Contains(part => part is CapturedValue value && _written.Contains(value)))
        )
        {
            return node;
        }

        bool isLinq = owner == typeof(Enumerable) || owner == typeof(ImmutableArrayExtensions);
        return (node.Method.Name, operands) switch
        {
            ("Any", [var source]) when isLinq => Size(source, count => count > 0, node),
            ("Count", [var source]) when isLinq => Size(source, count => count, node),
            ("Contains", [var source, var value]) => Contains(node, source, value, null),
            ("Contains", [var source, var value, var comparer]) => Contains(node, source, value, comparer),
            ("Exists", [var source, LambdaExpression test]) => Search("Any", source, test, []),
            ("TrueForAll", [var source, LambdaExpression test]) => Search("All", source, test, []),
            ("Find", [var source, LambdaExpression test]) => Search("FirstOrDefault", source, test, []),
            (var name, [var source, LambdaExpression test, .. var rest]) when isLinq && Searches.Contains(name) => Search(
                name,
                source,
                test,
                rest
            ),
            _ => null,
        } ?? node;
    }

    private static MethodCallExpression? Contains(MethodCallExpression call, Expression source, Expression value, Expression? comparer)
    {
        // MemoryExtensions also looks for a part of a span.
        Type type = call.Method.GetParameters()[call.Object is null ? 1 : 0].ParameterType;
        object? given = null;
        return
            !type.IsByRefLike
            && (comparer is null || Equalities.TryGetComparer(comparer, out given))
            && CapturedCollections.Of(source) is { } items
            && items.GetType().ElementType() == type
            ? Lookup(items, value.As(type), given, searchesItself: comparer is null, source)
            : null;
    }

    private static MethodCallExpression? Lookup(
        IEnumerable items,
        Expression value,
        object? comparer,
        bool searchesItself,
        Expression source
    ) =>
        Generics.Call<ValueSet?>(
            typeof(CapturedCollections),
            nameof(CapturedCollections.SetOf),
            [value.Type],
            items,
            comparer,
            searchesItself
        )
            is { } set
            ? Expression.Call(new CapturedValue(set, set.GetType(), NameOf(source)), nameof(ValueSet<>.Contains), null, value)
            : null;

    private static Expression? Search(string name, Expression source, LambdaExpression predicate, Expression[] rest)
    {
        if (
            ChangedParameters.Localize(predicate) is not { Parameters: [var item] } localized
            || CapturedCollections.Of(source) is not { } items
        )
        {
            return null;
        }

        // All(p) is not Any(not p). Conditions before an equality are not evaluated for the elements that it rules out.
        Expression[] conditions = [.. Equalities.Conjuncts(name == "All" ? Logic.Not(localized.Body) : localized.Body)];
        Equality[] ties = [.. conditions.TakeWhile(Effects.IsPure).Select(condition => TieOf(condition, item)).OfType<Equality>()];
        if (
            ties.Length == 0
            || Generics.Call<Array?>(typeof(CapturedCollections), nameof(CapturedCollections.Elements), [item.Type], items) is not { } read
        )
        {
            return null;
        }

        var elements = new CapturedValue(read, item.Type.MakeArrayType(), NameOf(source));
        if (
            name is "Any" or "All"
            && conditions.Length == 1
            && Equalities.KeysDecide(ties[0].Left.Type)
            && AnyEquals(elements, item, ties[0]) is { } found
        )
        {
            return name == "All" ? Expression.Not(found) : found;
        }

        Equality[] used = ties[0].Comparer is null ? [.. ties.Where(tie => tie.Comparer is null)] : [ties[0]];
        (Expression key, Expression wanted) = (
            Trees.Tuple([.. used.Select(tie => tie.Left)]),
            Trees.Tuple([.. used.Select(tie => tie.Right)])
        );
        Type sequence = typeof(IEnumerable<>).MakeGenericType(item.Type);
        Column keyItem = Expression.Parameter(item.Type, item.Name);
        Expression candidates = Trees.Call(
            typeof(CapturedIndex),
            nameof(CapturedIndex.WithKey),
            [item.Type, key.Type],
            elements,
            Expression.Lambda(key.Replace(item, keyItem), keyItem),
            wanted,
            (ties[0].Comparer ?? (Expression)Expression.Constant(null)).As(typeof(IEqualityComparer<>).MakeGenericType(key.Type))
        );
        candidates = Effects.MayThrow(wanted)
            ? Expression.TryCatch(candidates, Expression.Catch(typeof(Exception), elements.As(sequence)))
            : candidates;
        return Trees.Call(
            typeof(Enumerable),
            name,
            [item.Type],
            [candidates, Expression.Lambda(predicate.Body, predicate.Parameters), .. rest]
        );
    }

    /// <summary>Whether any element has the row's key. With no element, LINQ does not evaluate that key.</summary>
    private static BinaryExpression? AnyEquals(CapturedValue elements, Column item, Equality tie)
    {
        var keys = (IEnumerable)
            (
                tie.Left == item
                    ? elements.Value
                    : CapturedValue.Evaluate(
                        Trees.Call(
                            typeof(Enumerable),
                            nameof(Enumerable.Select),
                            [item.Type, tie.Left.Type],
                            elements,
                            Expression.Lambda(tie.Left, item)
                        )
                    )
            )!;
        return Lookup(keys, tie.Right, tie.Comparer?.Value, searchesItself: false, elements) is { } lookup
            ? Expression.AndAlso(CapturedValue.Of(((Array)elements.Value!).Length > 0, $"{elements}.Any()"), lookup)
            : null;
    }

    /// <summary>An equality with something of the element on the left, and something from outside on the right.</summary>
    private static Equality? TieOf(Expression condition, Column item) =>
        Equalities.Sides(condition) is var (left, right, comparer)
        && (right.FreeColumns().Contains(item) ? new Equality(right, left, comparer) : new Equality(left, right, comparer)) is var tie
        && tie.Left.FreeColumns().SequenceEqual([item])
        && !tie.Right.FreeColumns().Contains(item)
        && !condition.Contains(node => node is QueryReference)
        && KeyTraits.IsStable(tie.Left.Type, null)
            ? tie
            : null;

    private static string NameOf(Expression source)
    {
        string? name = null;
        source.Contains(node => (name = (node as CapturedValue)?.ToString()) is not null);
        return name ?? "values";
    }

    /// <summary>So that a test for an empty collection, which often makes a filter optional, is pure and can be decided.</summary>
    private CapturedValue? Size<T>(Expression source, Func<int, T> value, Expression node) =>
        node.Type == typeof(T)
        && source.WithoutUpcasts() is CapturedValue captured
        && !_written.Contains(captured)
        && CapturedCollections.Of(captured) is { } items
        && (items is ICollection list ? list.Count : (int?)items.GetType().GetProperty(nameof(ICollection.Count))?.GetValue(items))
            is int count
            ? CapturedValue.Of(value(count), $"{node}")
            : null;
}
