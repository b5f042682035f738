using System.Runtime.CompilerServices;

namespace DryadNet.Planner.CSharp;

// The nodes that are statements in C#. Where one is used as a value, it becomes the body of a local function.
internal sealed partial class ExpressionWriter
{
    private Dictionary<LabelTarget, string> _labels = [];

    private string LocalFunction(Expression e)
    {
        if (_quoted)
        {
            throw Unwritable(e, "C# allows no statement inside a nested expression tree");
        }

        // Capturing a variable would take it out of its register in the caller's loop, so what is only read is passed.
        List<ParameterExpression> passed = FreeAndOnlyRead(e);
        string arguments = string.Join(", ", passed.Select(Variable));
        string name = NewName(e.NodeType.ToString());
        using Scope scope = Declare(passed);
        Dictionary<LabelTarget, string> outerLabels = _labels;
        _labels = [];
        if (e is BlockExpression)
        {
            Code.Line($"[{names.Of(typeof(MethodImplAttribute))}({Literals.Of(MethodImplOptions.AggressiveInlining, names)})]");
        }

        using (Code.Block($"{names.Of(e.Type)} {name}({Parameters(passed)})"))
        {
            Statement(e, e.Type == typeof(void) ? Destination.Discard : new Destination("return ", e.Type));
        }

        _labels = outerLabels;
        return $"{name}({arguments})";
    }

    private string Parameters(IEnumerable<ParameterExpression> variables) =>
        string.Join(", ", variables.Select(v => $"{names.Of(v.Type)} {_variables[v]}"));

    private void Statement(Expression e, Destination to)
    {
        to = e.Type == typeof(void) ? Destination.Discard : to;
        switch (e)
        {
            case BlockExpression block:
                Block(block, to);
                break;
            case ConditionalExpression choice:
                Nested($"if ({Value(choice.Test)})", choice.IfTrue, to);
                Nested("else", choice.IfFalse, to);
                break;
            case TryExpression attempt:
                Try(attempt, to);
                break;
            case SwitchExpression selection:
                Statement(AsConditionals(selection), to);
                break;
            case LoopExpression loop:
                Loop(loop, to);
                break;
            case LabelExpression label:
                DeclareLabel(label.Target);
                Statement(label.DefaultValue ?? Expression.Empty(), LabelValue(label.Target));
                Land(label.Target, to);
                break;
            case GotoExpression jump:
                string target = _labels.GetValueOrDefault(jump.Target) ?? throw Unwritable(e, "it jumps into a block or out of an operand");
                Statement(jump.Value ?? Expression.Empty(), LabelValue(jump.Target));
                Code.Line($"goto {target};");
                break;
            case UnaryExpression { NodeType: ExpressionType.Throw } thrown:
                Code.Line(thrown.Operand is null ? "throw;" : $"throw {As(thrown.Operand, typeof(Exception))};");
                break;
            case UnaryExpression discarded when e.Type == typeof(void):
                Statement(discarded.Operand, to);
                break;
            case DefaultExpression or DebugInfoExpression when to.Type is null:
                break;
            case BinaryExpression { NodeType: ExpressionType.Assign, Left: ParameterExpression variable } assignment when to.Type is null:
                Statement(assignment.Right, new Destination($"{Variable(variable)} = ", variable.Type));
                break;
            case { CanReduce: true, NodeType: not (ExpressionType.Extension or ExpressionType.MemberInit) }:
                Statement(e.Reduce(), to);
                break;
            default:
                Deliver(Value(e), e.Type, to);
                break;
        }
    }

    private void Deliver(string value, Type type, Destination to) =>
        Code.Line(type == typeof(void) ? value + ";" : $"{to.Prefix}{Cast(value, type, to.Type ?? type)};");

    private void Nested(string header, Expression body, Destination to)
    {
        using (Code.Block(header))
        {
            Statement(body, to);
        }
    }

    private void Block(BlockExpression block, Destination to)
    {
        // Every name is unique, so a block needs no braces.
        using Scope scope = Declare(block.Variables);
        foreach (ParameterExpression variable in block.Variables)
        {
            Code.Line($"{(variable.Type.IsByRefLike ? "scoped " : "")}{names.Of(variable.Type)} {_variables[variable]} = default;");
        }

        foreach (LabelExpression label in block.Expressions.OfType<LabelExpression>())
        {
            DeclareLabel(label.Target);
        }

        for (int i = 0; i < block.Expressions.Count; i++)
        {
            Statement(block.Expressions[i], i == block.Expressions.Count - 1 ? to : Destination.Discard);
        }
    }

    private void Try(TryExpression e, Destination to)
    {
        if (to.Type is not null && to.Prefix != "return ")
        {
            // The destination keeps its old value if a finally block throws.
            string result = NewName("result");
            Code.Line($"{names.Of(e.Type)} {result} = default;");
            Protected(e, new Destination(result + " = ", e.Type));
            Deliver(result, e.Type, to);
        }
        else
        {
            Protected(e, to);
        }
    }

    private void Protected(TryExpression e, Destination to)
    {
        Nested("try", e.Body, to);
        if (e.Handlers.Count > 0)
        {
            // One clause for each handler, each with a filter, because C# refuses a clause that an earlier one covers.
            foreach (CatchBlock handler in e.Handlers)
            {
                using Scope scope = Declare(handler.Variable is null ? [] : [handler.Variable]);
                string filter = "true";
                if (handler.Filter is not null && !Aside(() => filter = Value(handler.Filter)).IsEmpty)
                {
                    throw Unwritable(handler.Filter, "C# allows no statement inside an exception filter");
                }

                string caught = names.Of(handler.Test == typeof(object) ? typeof(Exception) : handler.Test);
                string variable = handler.Variable is null ? "" : " " + _variables[handler.Variable];
                string condition = e.Handlers.Count == 1 && handler.Filter is null ? "" : $" when ({filter})";
                Nested($"catch ({caught}{variable}){condition}", handler.Body, to);
            }
        }

        if (e.Fault is not null)
        {
            Nested("catch", Expression.Block(e.Fault, Expression.Rethrow()), Destination.Discard);
        }

        if (e.Finally is not null)
        {
            Nested("finally", e.Finally, Destination.Discard);
        }
    }

    private static BlockExpression AsConditionals(SwitchExpression e)
    {
        ParameterExpression value = Expression.Variable(e.SwitchValue.Type);
        Expression chain = e.DefaultBody ?? Expression.Empty();
        foreach (SwitchCase option in e.Cases.Reverse())
        {
            Expression test = option
                .TestValues.Select(t => Expression.Equal(value, t, liftToNull: false, e.Comparison))
                .Aggregate(Expression.OrElse);
            chain = Expression.Condition(test, option.Body, chain, e.Type);
        }

        return Expression.Block(e.Type, [value], Expression.Assign(value, e.SwitchValue), chain);
    }

    private void Loop(LoopExpression e, Destination to)
    {
        DeclareLabel(e.BreakLabel);
        DeclareLabel(e.ContinueLabel);
        using (Code.Block("while (true)"))
        {
            Land(e.ContinueLabel, Destination.Discard);
            Statement(e.Body, Destination.Discard);
        }

        Land(e.BreakLabel, to);
    }

    private void DeclareLabel(LabelTarget? label)
    {
        if (label is not null && !_labels.ContainsKey(label))
        {
            _labels[label] = NewName(label.Name ?? "label");
            if (label.Type != typeof(void))
            {
                Code.Line($"{names.Of(label.Type)} {_labels[label]}value = default;");
            }
        }
    }

    private Destination LabelValue(LabelTarget label) =>
        label.Type == typeof(void) ? Destination.Discard : new Destination($"{_labels[label]}value = ", label.Type);

    private void Land(LabelTarget? label, Destination to)
    {
        if (label is not null)
        {
            Code.Line($"{_labels[label]}:;");
            if (to.Type is not null)
            {
                Deliver($"{_labels[label]}value", label.Type, to);
            }
        }
    }

    /// <summary>What a statement does with its value: the code in front of it, and the type that this wants.</summary>
    private readonly record struct Destination(string Prefix, Type? Type)
    {
        public static Destination Discard => new("_ = ", null);
    }
}
