using System.Reflection;

namespace DryadNet.Planner.CSharp;

// Making objects, arrays and delegates, and invoking delegates.
internal sealed partial class ExpressionWriter
{
    private string New(NewExpression e)
    {
        if (e.Constructor is not { } constructor)
        {
            return $"default({names.Of(e.Type)})";
        }

        if (NeedsTemporaries(constructor, e.Arguments))
        {
            return Value(WithTemporaries(null, constructor, e.Arguments, (_, values) => e.Update(values)));
        }

        return NeedsAccessor(constructor)
            ? $"{names.Accessor(constructor)}({string.Join(", ", Arguments(constructor, e.Arguments))})"
            : Creation(e);
    }

    private string Creation(NewExpression e) =>
        $"new {names.Of(e.Type)}({string.Join(", ", e.Constructor is null ? [] : Arguments(e.Constructor, e.Arguments))})";

    private string NewArray(NewArrayExpression e)
    {
        Type element = e.Type.GetElementType()!;
        if (e.NodeType == ExpressionType.NewArrayInit)
        {
            return $"(new {names.Of(e.Type)} {{ {string.Join(", ", e.Expressions.Select(item => As(item, element)))} }})";
        }

        // The sizes go in the first pair of brackets: new int[2][].
        Type innermost = element;
        while (innermost.IsArray)
        {
            innermost = innermost.GetElementType()!;
        }

        string name = names.Of(innermost);
        IEnumerable<string> sizes = e.Expressions.Select(size => size is ConstantExpression { Value: >= 0 } ? Value(size) : Opaque(size));
        return $"(new {name}[{string.Join(", ", sizes)}]{names.Of(element)[name.Length..]})";
    }

    // Whether an object initializer, which finds its members by name, sets exactly these.
    private bool IsPlain(MemberInitExpression e) =>
        (
            e.NewExpression.Constructor is { } constructor
                ? !NeedsAccessor(constructor) && !NeedsTemporaries(constructor, e.NewExpression.Arguments)
                : e.Type.GetConstructor(Type.EmptyTypes) is null
        )
        && e.Bindings.DistinctBy(b => b.Member.Name).Count() == e.Bindings.Count
        && e.Bindings.All(b =>
            b is MemberAssignment && !b.Member.DeclaringType!.IsInterface && e.Type.GetMember(b.Member.Name, AnyMember).Length == 1
        );

    private string Bindings(IEnumerable<MemberBinding> bindings) =>
        Braces(bindings.Select(binding => $"{Identifiers.Escape(binding.Member.Name)} = {Initializer(binding)}"));

    private string Initializer(MemberBinding binding) =>
        binding switch
        {
            MemberAssignment { Member: FieldInfo field } assignment => As(assignment.Expression, field.FieldType),
            MemberAssignment assignment => As(assignment.Expression, ((PropertyInfo)binding.Member).PropertyType),
            MemberMemberBinding nested => Bindings(nested.Bindings),
            _ => Elements(((MemberListBinding)binding).Initializers),
        };

    private string Elements(IEnumerable<ElementInit> elements) =>
        Braces(elements.Select(element => Braces(Arguments(element.AddMethod, element.Arguments))));

    private static string Braces(IEnumerable<string> items) => $"{{ {string.Join(", ", items)} }}";

    private string Invocation(InvocationExpression e)
    {
        if (e.Expression is LambdaExpression lambda && e.Type != typeof(void) && !lambda.Parameters.Any(p => p.IsByRef))
        {
            return Inline(lambda, [.. e.Arguments.Select((argument, i) => As(argument, lambda.Parameters[i].Type))]);
        }

        Expression target = typeof(LambdaExpression).IsAssignableFrom(e.Expression.Type)
            ? Expression.Call(e.Expression, e.Expression.Type.GetMethod(nameof(LambdaExpression.Compile), Type.EmptyTypes)!)
            : e.Expression;
        return Call(target, target.Type.GetMethod("Invoke")!, e.Arguments);
    }

    /// <summary>The lambda's body with its parameters bound to the values, and no delegate.</summary>
    private string Inline(LambdaExpression lambda, string[] values)
    {
        using Scope scope = Declare(lambda.Parameters);
        string body = "";
        CodeWriter functions = Aside(() => body = As(lambda.Body, lambda.ReturnType));
        if (!functions.IsEmpty)
        {
            // The body's local functions must see the parameters.
            string name = NewName("Invoke");
            using (Code.Block($"{names.Of(lambda.ReturnType)} {name}({Parameters(lambda.Parameters)})"))
            {
                Code.Line($"{functions}return {body};");
            }

            return $"{name}({string.Join(", ", values)})";
        }

        for (int i = values.Length - 1; i >= 0; i--)
        {
            body = Bind(_variables[lambda.Parameters[i]], values[i], lambda.Parameters[i].Type, lambda.ReturnType, body);
        }

        return body;
    }

    private (string Code, Type Type)? MethodGroup(MethodCallExpression e)
    {
        if (
            Trees.MethodOfGroup(e)?.Value is not MethodInfo method
            || e.Arguments is not [ConstantExpression { Value: Type type }, var target, ..]
        )
        {
            return null;
        }

        ParameterExpression[] parameters =
        [
            .. type.GetMethod("Invoke")!.GetParameters().Select(p => Expression.Parameter(p.ParameterType, p.Name)),
        ];
        if (target is ConstantExpression { Value: null } && method.IsStatic)
        {
            return (Value(Expression.Lambda(type, Expression.Call(method, parameters), parameters)), type);
        }

        // The target is evaluated once, when the delegate is made. An extension method takes it as its first argument.
        ParameterExpression bound = Expression.Parameter(target.Type, "target");
        Type owner = method.IsStatic ? method.GetParameters()[0].ParameterType : method.DeclaringType!;
        Expression receiver =
            owner.IsValueType && !bound.Type.IsValueType ? Expression.Unbox(bound, owner) : Expression.Convert(bound, owner);
        Expression call = method.IsStatic
            ? Expression.Call(method, [receiver, .. parameters])
            : Expression.Call(receiver, method, parameters);
        return (Inline(Expression.Lambda(Expression.Lambda(type, call, parameters), bound), [Value(target)]), type);
    }
}
