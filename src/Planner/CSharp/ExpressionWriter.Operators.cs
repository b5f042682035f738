using System.Reflection;
using static System.Linq.Expressions.ExpressionType;

namespace DryadNet.Planner.CSharp;

// Unary and binary operators and conversions, with their lifted forms.
internal sealed partial class ExpressionWriter
{
    private static Type Plain(Type type) => Nullable.GetUnderlyingType(type) ?? type;

    private static bool IsNullable(Type type) => Nullable.GetUnderlyingType(type) is not null;

    private static string Unwrap(string variable, Type type) => IsNullable(type) ? variable + ".GetValueOrDefault()" : variable;

    private static string HasValue(string code, Type type) => IsNullable(type) ? code + ".HasValue" : $"((object){code} != null)";

    private static string Context(bool isChecked, string code) => $"{(isChecked ? "checked" : "unchecked")}({code})";

    private string Binary(BinaryExpression e) =>
        e.NodeType switch
        {
            Assign => Assignment(e),
            ArrayIndex => $"{Value(e.Left)}[{Value(e.Right)}]",
            Coalesce => Coalescing(e),
            AndAlso or OrElse => ShortCircuit(e),
            _ when e.Method is { } method => e.IsLifted
                ? Lifted(e, (a, b) => StaticCall(method, a, b), method.ReturnType)
                : Call(Expression.Call(method, e.Left, e.Right)),
            Equal or NotEqual or LessThan or LessThanOrEqual or GreaterThan or GreaterThanOrEqual => Comparison(e),
            _ => Arithmetic(e),
        };

    private string Arithmetic(BinaryExpression e)
    {
        string left = IsConstant(e.Right) ? Opaque(e.Left) : Value(e.Left);
        bool mayDivideByZero =
            e.NodeType is Divide or Modulo && e.Right is not ConstantExpression { Value: (int and not 0) or (long and not 0) or double };
        string code = $"{left} {OperatorSyntax.Symbol(e.NodeType)} {(mayDivideByZero ? Opaque(e.Right) : Value(e.Right))}";
        return Narrowed(code, e.Type, e.NodeType is AddChecked or SubtractChecked or MultiplyChecked);
    }

    // C# computes small integers as int.
    private string Narrowed(string code, Type type, bool isChecked) =>
        Type.GetTypeCode(Plain(type)) switch
        {
            TypeCode.Boolean or TypeCode.Single or TypeCode.Double => $"({code})",
            < TypeCode.Int32 => Context(isChecked, $"({names.Of(type)})({code})"),
            _ => Context(isChecked, code),
        };

    private string Comparison(BinaryExpression e)
    {
        string symbol = OperatorSyntax.Symbol(e.NodeType);
        if (e.IsLiftedToNull && e.Left is not ConstantExpression { Value: null } && e.Right is not ConstantExpression { Value: null })
        {
            return Lifted(e, (a, b) => $"({a} {symbol} {b})", typeof(bool));
        }

        Expression? other =
            e.Right is ConstantExpression { Value: null } ? e.Left
            : e.Left is ConstantExpression { Value: null } ? e.Right
            : null;
        if (other is not null && e.IsLiftedToNull)
        {
            return Let(Value(other), other.Type, e.Type, _ => "default(bool?)");
        }

        if (other is not null && IsNullable(other.Type) && e.NodeType is Equal or NotEqual)
        {
            return $"({(e.NodeType == Equal ? "!" : "")}{Value(other)}.HasValue)";
        }

        return e.Left.Type.IsValueType
            ? $"({(IsConstant(e.Right) ? Opaque(e.Left) : Value(e.Left))} {symbol} {Value(e.Right)})"
            : $"({As(e.Left, typeof(object))} {symbol} {As(e.Right, typeof(object))})";
    }

    private string Lifted(BinaryExpression e, Func<string, string, string> apply, Type applied) =>
        Let(
            Value(e.Left),
            e.Left.Type,
            e.Type,
            a =>
                Let(
                    Value(e.Right),
                    e.Right.Type,
                    e.Type,
                    b =>
                    {
                        string missing =
                            e.IsLiftedToNull || e.NodeType is not (Equal or NotEqual)
                                ? $"default({names.Of(e.Type)})"
                                : $"{a}.HasValue {OperatorSyntax.Symbol(e.NodeType)} {b}.HasValue";
                        string present = Cast(apply(Unwrap(a, e.Left.Type), Unwrap(b, e.Right.Type)), applied, e.Type);
                        return $"{HasValue(a, e.Left.Type)} && {HasValue(b, e.Right.Type)} ? {present} : {missing}";
                    }
                )
        );

    private string ShortCircuit(BinaryExpression e)
    {
        bool isAnd = e.NodeType == AndAlso;
        if (e.Method is { } method)
        {
            MethodInfo decides = method.DeclaringType!.GetMethod(
                isAnd ? "op_False" : "op_True",
                AnyMember | BindingFlags.FlattenHierarchy,
                [Plain(e.Type)]
            )!;
            return Let(
                Value(e.Left),
                e.Left.Type,
                e.Type,
                a =>
                    !e.IsLifted
                        ? $"{StaticCall(decides, a)} ? {a} : {StaticCall(method, a, Value(e.Right))}"
                        : $"!{a}.HasValue || {StaticCall(decides, a + ".Value")} ? {a} : "
                            + Let(
                                Value(e.Right),
                                e.Type,
                                e.Type,
                                b => $"{b}.HasValue ? {StaticCall(method, a + ".Value", b + ".Value")} : {b}"
                            )
            );
        }

        if (e.IsLifted)
        {
            return Let(
                Value(e.Left),
                e.Type,
                e.Type,
                a => $"{a} == {(isAnd ? "false" : "true")} ? {a} : {a} {(isAnd ? "&" : "|")} {Value(e.Right)}"
            );
        }

        // A long chain of conditions stays flat, for the reader and for the parser's stack.
        var operands = new Stack<Expression>();
        Expression first = e;
        for (; first is BinaryExpression { Method: null } link && link.NodeType == e.NodeType; first = link.Left)
        {
            operands.Push(link.Right);
        }

        return $"({string.Join(isAnd ? " && " : " || ", operands.Select(Value).Prepend(Opaque(first)))})";
    }

    private string Coalescing(BinaryExpression e)
    {
        Type left = e.Left.Type;
        if (e.Conversion is null && (!left.IsValueType || (Plain(left) == Plain(e.Type) && Plain(left) == Plain(e.Right.Type))))
        {
            return $"({(left.IsValueType ? Value(e.Left) : As(e.Left, e.Type))} ?? {As(e.Right, e.Type)})";
        }

        return Let(
            Value(e.Left),
            left,
            e.Type,
            a =>
            {
                Type wanted = e.Conversion?.Parameters[0].Type ?? e.Type;
                string present = IsNullable(wanted) && wanted == left ? a : Cast(Unwrap(a, left), Plain(left), wanted);
                if (e.Conversion is { } conversion)
                {
                    present = Cast(Inline(conversion, [present]), conversion.ReturnType, e.Type);
                }

                return $"{HasValue(a, left)} ? {present} : {As(e.Right, e.Type)}";
            }
        );
    }

    private string Unary(UnaryExpression e) =>
        e.NodeType switch
        {
            ExpressionType.Quote => Closure((LambdaExpression)e.Operand, typeof(Expression<>).MakeGenericType(e.Operand.Type)),
            ArrayLength => Value(e.Operand) + ".Length",
            TypeAs => $"({As(e.Operand, typeof(object))} as {names.Of(e.Type)})",
            Unbox when !IsNullable(e.Type) && !_quoted =>
                $"global::System.Runtime.CompilerServices.Unsafe.Unbox<{names.Of(e.Type)}>({Value(e.Operand)})",
            _ when e.Method is { } method => UserUnary(e, method),
            ExpressionType.Convert or ConvertChecked or Unbox => Conversion(e),
            Not or IsFalse when Plain(e.Type) == typeof(bool) => $"(!{Opaque(e.Operand)})",
            Not or OnesComplement => Narrowed("~" + Opaque(e.Operand), e.Type, isChecked: false),
            Negate or NegateChecked => Narrowed("-" + Opaque(e.Operand), e.Type, e.NodeType == NegateChecked),
            Increment or Decrement => Narrowed(Opaque(e.Operand) + (e.NodeType == Increment ? " + 1" : " - 1"), e.Type, isChecked: false),
            _ => Opaque(e.Operand),
        };

    private string UserUnary(UnaryExpression e, MethodInfo method)
    {
        Type from = e.Operand.Type;
        Type parameter = AccessorClass.ValueType(method.GetParameters()[0]);
        if (IsNullable(from) && from != parameter && IsNullable(e.Type))
        {
            return Let(
                Value(e.Operand),
                from,
                e.Type,
                a => $"{a}.HasValue ? {Cast(StaticCall(method, Unwrap(a, from)), method.ReturnType, e.Type)} : default({names.Of(e.Type)})"
            );
        }

        Expression operand = from == parameter ? e.Operand : Expression.Convert(e.Operand, parameter);
        return Cast(Call(Expression.Call(method, operand)), method.ReturnType, e.Type);
    }

    private string Conversion(UnaryExpression e)
    {
        (Type from, Type to) = (e.Operand.Type, e.Type);
        if (e.Operand is MethodCallExpression call && MethodGroup(call) is { } group && group.Type == to)
        {
            return group.Code;
        }

        if (!from.IsValueType || !to.IsValueType)
        {
            // Through object, a cast can neither be refused as impossible nor find a user's conversion.
            bool direct = from == typeof(object) || (to.IsAssignableFrom(from) && !from.IsArray) || to == typeof(object);
            return $"(({names.Of(to)}){(direct ? "" : "(object)")}{Value(e.Operand)})";
        }

        if (Plain(from) == Plain(to))
        {
            return $"(({names.Of(to)}){(from == to ? Opaque(e.Operand) : Value(e.Operand))})";
        }

        string operand = Opaque(e.Operand);
        if (Plain(from) == typeof(bool))
        {
            operand = IsNullable(from)
                ? Let(operand, from, typeof(int?), a => $"{a}.HasValue ? ({a}.Value ? 1 : 0) : default(int?)")
                : $"({operand} ? 1 : 0)";
        }

        string cast = $"({names.Of(to)}){operand}";
        return Plain(to) == typeof(double) || Plain(to) == typeof(float) ? $"({cast})" : Context(e.NodeType == ConvertChecked, cast);
    }

    private string TypeTest(TypeBinaryExpression e)
    {
        string operand = As(e.Expression, typeof(object));
        string type = names.Of(Plain(e.TypeOperand));
        return e.NodeType == TypeIs
            ? $"({operand} is {type})"
            : Let(operand, typeof(object), typeof(bool), a => $"{a} != null && {a}.GetType() == typeof({type})");
    }
}
