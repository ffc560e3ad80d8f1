// Wraps Ibex in its default configuration: two stages, the multiplier of three cycles, and no cache.
module xc_core #(
    parameter logic [31:0] RESET_PC = 0
) (
    input  logic        clk, rst_n,
    output logic        fetch_req,
    output logic [31:0] fetch_addr,
    input  logic        fetch_gnt, fetch_rvalid, fetch_err,
    input  logic [31:0] fetch_rdata,
    output logic        data_req, data_we,
    output logic [ 3:0] data_be,
    output logic [31:0] data_addr, data_wdata,
    input  logic        data_gnt, data_rvalid, data_err,
    input  logic [31:0] data_rdata,
    output logic        issued,
    output logic [31:0] issued_pc
);
  // The inputs that are left out, such as the interrupts, are 0. Ibex starts 0x80 bytes after its boot address.
  ibex_top #(.MHPMCounterNum(2)) top (
      .clk_i(clk), .rst_ni(rst_n), .scan_rst_ni(1'b1),
      .boot_addr_i(RESET_PC - 32'h80), .fetch_enable_i(ibex_pkg::IbexMuBiOn),
      .instr_req_o(fetch_req), .instr_addr_o(fetch_addr), .instr_gnt_i(fetch_gnt),
      .instr_rvalid_i(fetch_rvalid), .instr_rdata_i(fetch_rdata), .instr_err_i(fetch_err),
      .data_req_o(data_req), .data_we_o(data_we), .data_be_o(data_be), .data_addr_o(data_addr),
      .data_wdata_o(data_wdata), .data_gnt_i(data_gnt),
      .data_rvalid_i(data_rvalid), .data_rdata_i(data_rdata), .data_err_i(data_err)
  );

  // The second stage both decodes and executes.
  assign issued = top.u_ibex_core.instr_valid_id & top.u_ibex_core.instr_new_id;
  assign issued_pc = top.u_ibex_core.pc_id;
endmodule
