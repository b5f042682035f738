using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.CSharp;
using static System.Linq.Expressions.Expression;

#pragma warning disable CS0649

namespace DryadNet.Planner.Tests;

/// <summary>The trees that only the factories make.</summary>
public class StatementTreeTests
{
    private const BindingFlags Hidden = BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
    private static readonly ParameterExpression X = Parameter(typeof(int), "x");
    private static readonly ParameterExpression Y = Variable(typeof(int), "x");

    [Fact]
    public void Statements_WorkAsValues()
    {
        ParameterExpression error = Variable(typeof(Exception));
        LabelTarget done = Label(typeof(int));
        LabelTarget again = Label();
        AssertSame(
            Add(X, Block([Y], Assign(Y, Multiply(X, X)), AddAssign(Y, Y), PostIncrementAssign(Y))),
            Add(Block(Assign(X, Constant(5)), X), X),
            Condition(Equal(X, Constant(0)), Constant(0), Block([Y], Assign(Y, Divide(Constant(9), X)), Y)),
            Condition(Equal(X, Constant(0)), Throw(New(typeof(FormatException)), typeof(int)), X),
            TryCatch(
                Divide(Constant(6), X),
                Catch(error, Constant(-1), Equal(X, Constant(1))),
                Catch(typeof(DivideByZeroException), Constant(-2))
            ),
            Block([Y], TryCatch(TryFault(Divide(X, X), Assign(Y, Constant(4))), Catch(typeof(Exception), Y))),
            Block([Y], Assign(Y, TryFinally(X, PreIncrementAssign(X))), Add(X, Y)),
            Block([Y], Loop(Block(IfThen(GreaterThan(PreIncrementAssign(Y), X), Break(done, Y)), Continue(again)), done, again)),
            Block(IfThen(Equal(X, Constant(1)), Return(done, Constant(10))), Label(done, Constant(20))),
            Switch(X, Constant("other"), SwitchCase(Constant("small"), Constant(0), Constant(1))),
            Invoke(Lambda(Block(AddAssign(Y, X), Y), Y), Constant(2)),
            Block(
                [Y],
                Call(typeof(Array), "ForEach", [typeof(int)], NewArrayInit(typeof(int), X, X), Lambda<Action<int>>(AddAssign(Y, X), X)),
                Y
            ),
            TypeEqual(Convert(X, typeof(object)), typeof(int)),
            Coalesce(Convert(X, typeof(int?)), Constant("none"), Lambda(Call(Y, "ToString", []), Y))
        );
    }

    [Fact]
    public void Members_ThatCSharpForbids_AreReached()
    {
        ParameterExpression thing = Variable(typeof(Thing));
        ParameterExpression cell = Variable(typeof(Cell));
        Expression WithThing(params Expression[] steps) => Block([thing], [Assign(thing, New(typeof(Thing))), .. steps]);
        MethodInfo increment = typeof(Interlocked).GetMethod("Increment", [typeof(int).MakeByRefType()]);
        Func<int, int> closure = n => n + 1;
        AssertSame(
            WithThing(Assign(Property(thing, "Fixed"), X), Field(thing, "<Fixed>k__BackingField")),
            WithThing(Call(increment, Property(thing, "Settable")), Property(thing, "Settable")),
            WithThing(Call(thing, typeof(Thing).GetMethod("System.IComparable.CompareTo", Hidden), Constant(null))),
            WithThing(Call(thing, typeof(Thing).GetMethod("Removed", Hidden))),
            WithThing(Call(thing, typeof(Thing).GetMethod("get_Settable"))),
            Call(typeof(decimal).GetMethod("op_Addition"), Constant(decimal.MaxValue), Constant(1m)),
            Block([cell], Call(cell, "Bump", []), Call(cell, typeof(IBump).GetMethod("Bump")), Field(cell, "Value")),
            Field(New(typeof(System.Numerics.Complex)), "m_real"),
            Call(New(closure.Method.DeclaringType), closure.Method, X)
        );
    }

    [Fact]
    public void Block_OnAHotPath_AllocatesNothing()
    {
        var run =
            (Func<int, int>)WrittenCode.Compile(Lambda(TryCatch(Block([Y], Assign(Y, X), Add(Y, Y)), Catch(typeof(Exception), X)), X))[0];
        run(0);
        long before = GC.GetAllocatedBytesForCurrentThread();
        int result = run(21);
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        Assert.Equal((42, 0), (result, allocated));
    }

    [Fact]
    public void Lambda_KeepsTheValueThatAFreeVariableHad()
    {
        var names = new TypeNames();
        var code = new CodeWriter();
        using (code.Block("public struct Rows(int row)"))
        using (code.Block("public Func<int> Next()"))
        {
            code.Line($"var result = {new ExpressionWriter(names).Write(Lambda(X), code, _ => "row")}; row++; return result;");
        }

        Type rows = new CodeCache(1, disk: null).Get(names.Prologue() + code, names.Assemblies).Assembly.GetType("DryadNet.Generated.Rows");
        Assert.Equal(5, ((Func<int>)rows.GetMethod("Next").Invoke(Activator.CreateInstance(rows, 5), null))());
    }

    [Fact]
    public void DeepTrees_DoNotOverflowTheStack()
    {
        Expression any = Enumerable.Range(0, 3000).Select(i => Equal(X, Constant(i * 2))).Aggregate(OrElse);
        Expression sum = Enumerable.Repeat<Expression>(X, 2000).Aggregate(Add);
        Delegate[] written = WrittenCode.Compile(Lambda(any, X), Lambda(sum, X));
        Assert.Equal([true, 8000], written.Select(run => run.DynamicInvoke(4)));
    }

    [Fact]
    public void JumpOutOfAnOperand_IsRefused()
    {
        LabelTarget end = Label(typeof(int));
        LambdaExpression lambda = Lambda(Block(Add(X, Goto(end, X, typeof(int))), Label(end, X)), X);
        Assert.Contains("Move it into a method", Assert.Throws<DryadPlanException>(() => WrittenCode.Compile(lambda)).Message);
    }

    private static void AssertSame(params Expression[] bodies) =>
        WrittenCode.AssertSame([0, 1, 3], [.. bodies.Select(body => Lambda<Func<int, object>>(Convert(body, typeof(object)), X))]);

    private interface IBump
    {
        void Bump();
    }

    private struct Cell : IBump
    {
        public int Value;

        public void Bump() => Value++;
    }

    private sealed class Thing : IComparable
    {
        public required int Fixed { get; init; }
        public int Settable { get; private set; }

        int IComparable.CompareTo(object obj) => 7;

        [Obsolete("Removed", error: true)]
        private int Removed() => Settable + 1;
    }
}
