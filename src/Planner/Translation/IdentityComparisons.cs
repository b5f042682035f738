using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Planner.Translation;

/// <summary>
/// Refuses a lambda that compares an element's objects by reference. An element is copied whenever it spills or travels, so the answer
/// would depend on the size of the data.
/// </summary>
internal sealed class IdentityComparisons : TreeVisitor
{
    private static readonly HashSet<string> Searches =
    [
        "Contains",
        "IndexOf",
        "LastIndexOf",
        "ContainsKey",
        "TryGetValue",
        "GetValueOrDefault",
        "get_Item",
    ];

    public static void Refuse(LambdaExpression lambda) => new IdentityComparisons().Visit(OutVariables.Localize(lambda));

    /// <summary>Refuses to compare values of a type by a comparer, or by the default one, if that looks at references.</summary>
    public static void Refuse(object comparison, Type type, object? comparer)
    {
        if (!EnumerationClasses.Includes(type) && KeyTraits.Refusal(type, comparer) is { } reason)
        {
            throw Refusal(comparison, reason);
        }
    }

    /// <summary>Whether it is null, a type or a static instance, which arrives as itself.</summary>
    public static bool KeepsIdentity(Expression value) =>
        WithoutCasts(value) switch
        {
            ConstantExpression { Value: null } or DefaultExpression or CapturedValue { Value: null } => true,
            MemberExpression { Expression: null } or MethodCallExpression { Object: null, Arguments: [] } => true,
            CapturedValue { Value: { } known and not Type } => SharedInstances.IdOf(known) != 0
                || Singletons(known.GetType()).Any(field => field.GetValue(null) == known),
            var other => typeof(Type).IsAssignableFrom(other.Type) || EnumerationClasses.Includes(other.Type),
        };

    protected override Expression VisitBinary(BinaryExpression node)
    {
        if (node.NodeType is ExpressionType.Equal or ExpressionType.NotEqual)
        {
            if (node.Method is null && !node.Left.Type.IsValueType)
            {
                CheckReferences(node, node.Left, node.Right);
            }
            else if (node.Method is not null && Equalities.IsRecordOperator(node.Method))
            {
                CheckEquals(node, node.Left, node.Right);
            }
        }

        return base.VisitBinary(node);
    }

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        Expression[] operands = [.. node.Arguments.Prepend(node.Object).OfType<Expression>()];
        Type owner = node.Method.DeclaringType!;
        if (node.Method.Name == nameof(ReferenceEquals) && owner == typeof(object))
        {
            CheckReferences(node, operands[0], operands[1]);
        }
        else if (
            node.Method.Name == nameof(Equals)
            && (owner.IsFramework() || node.Method.IsCompilerGenerated())
            && operands is [_, _] or [MemberExpression { Expression: null, Member.Name: nameof(EqualityComparer<>.Default) }, _, _]
        )
        {
            CheckEquals(node, operands[^2], operands[^1]);
        }
        else if (owner.IsFramework() && KeyOf(node) is { } key && !HasComparer(node) && operands.Any(IsOfElement))
        {
            CheckSearch(node, key, operands);
        }

        return base.VisitMethodCall(node);
    }

    private static DryadPlanException Refusal(object comparison, string reason) =>
        new(
            $"'{CompilerNames.Hide($"{comparison}")}' cannot keep its meaning: {reason.TrimEnd('.')}, so a copy of an element may not equal its original. "
                + "Compare a member such as an id, pass a comparer, or give the type an equality of its own. "
                + "Objects that one lambda both makes and compares can be compared in a method that it calls."
        );

    private static void CheckReferences(Expression comparison, Expression left, Expression right)
    {
        if (MayMeetCopy(left, right))
        {
            throw Refusal(comparison, "it compares objects by reference");
        }
    }

    private static void CheckEquals(Expression comparison, Expression left, Expression right)
    {
        if (MayMeetCopy(left, right))
        {
            Refuse(comparison, WithoutCasts(left).Type, null);
        }
    }

    private static void CheckSearch(MethodCallExpression call, Type key, Expression[] operands)
    {
        bool searches = Searches.Contains(call.Method.Name);
        if (searches && (operands is not [_, var wanted, ..] || !key.IsAssignableFrom(wanted.Type) || KeepsIdentity(wanted)))
        {
            return;
        }

        // A set or dictionary searches with its own comparer, which is known only if it is captured.
        Expression collection = WithoutCasts(operands[0]);
        object? captured = (collection as CapturedValue)?.Value;
        PropertyInfo? own = searches
            ? Array.Find((captured?.GetType() ?? collection.Type).GetProperties(), property => property.Name is "Comparer" or "KeyComparer")
            : null;
        if (own is null || captured is not null)
        {
            Refuse(call, key, own?.GetValue(captured));
        }
    }

    /// <summary>The type whose values a method of LINQ or of a collection tests for equality.</summary>
    private static Type? KeyOf(MethodCallExpression call)
    {
        MethodInfo method = call.Method;
        bool isLinq = method.DeclaringType == typeof(Enumerable) || method.DeclaringType == typeof(Queryable);
        bool compares = isLinq
            ? typeof(Enumerable).GetMember(method.Name).Cast<MethodInfo>().Any(overload => overload.GetParameters().Any(IsComparer))
            : Searches.Contains(method.Name) || method.Name == nameof(MemoryExtensions.SequenceEqual);
        if (!compares)
        {
            return null;
        }

        if (!method.IsGenericMethod)
        {
            return method.DeclaringType!.GenericTypeArguments.FirstOrDefault();
        }

        int key = Array.FindIndex(method.GetGenericMethodDefinition().GetGenericArguments(), parameter => parameter.Name == "TKey");
        return method.GetGenericArguments()[Math.Max(key, 0)];
    }

    private static bool IsComparer(ParameterInfo parameter) => parameter.ParameterType.Name == typeof(IEqualityComparer<>).Name;

    private static bool HasComparer(MethodCallExpression call) =>
        call
            .Method.GetParameters()
            .Where(IsComparer)
            .Any(given => call.Arguments[given.Position] is not (ConstantExpression { Value: null } or DefaultExpression));

    private static bool MayMeetCopy(Expression left, Expression right) =>
        !KeepsIdentity(left) && !KeepsIdentity(right) && (IsOfElement(left) || IsOfElement(right));

    /// <summary>Whether it may be, or lead to, an object that came with a row.</summary>
    private static bool IsOfElement(Expression? value) =>
        value is not null
        && !Effects.IsBuiltIn(value.Type)
        && value switch
        {
            Column or QueryReference => true,
            MemberExpression member => IsOfElement(member.Expression),
            UnaryExpression unary => IsOfElement(unary.Operand),
            BinaryExpression binary => IsOfElement(binary.Left) || IsOfElement(binary.Right),
            ConditionalExpression choice => IsOfElement(choice.IfTrue) || IsOfElement(choice.IfFalse),
            MethodCallExpression call => IsOfElement(call.Object) || call.Arguments.Any(IsOfElement),
            InvocationExpression call => call.Arguments.Any(IsOfElement),
            NewExpression creation => creation.Arguments.Any(IsOfElement),
            NewArrayExpression array => array.Expressions.Any(IsOfElement),
            _ => false,
        };

    private static FieldInfo[] Singletons(Type type) => (TypeShape.Of(type) as ObjectShape)?.Singletons ?? [];

    private static Expression WithoutCasts(Expression value) =>
        value is UnaryExpression { NodeType: ExpressionType.Convert, Method: null } cast && value.Type.IsAssignableFrom(cast.Operand.Type)
            ? WithoutCasts(cast.Operand)
            : value;
}
